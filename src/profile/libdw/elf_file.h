#ifndef TICKWALK_PROFILE_LIBDW_ELF_FILE_H_
#define TICKWALK_PROFILE_LIBDW_ELF_FILE_H_

#include <gelf.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tickwalk::internal {

// An ELF file, open for reading. It holds no descriptor.
class ElfFile {
 public:
  // Null unless it is a regular file, and ELF.
  static std::unique_ptr<ElfFile> Open(const std::string& path);
  static std::unique_ptr<ElfFile> FromImage(std::string image);
  ElfFile() = default;
  ~ElfFile() { elf_end(elf_); }
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  Elf* elf() const { return elf_; }
  std::string_view bytes() const;
  std::string BuildId() const;
  std::optional<GElf_Phdr> FirstCodeSegment() const;
  // Null if there is no such section, or it has no content in this file.
  Elf_Scn* FindSection(std::string_view name) const;

  // The file that holds this one's stripped debug data, by its build id or its
  // debug link, in the places where gdb looks. Null if there is none.
  std::unique_ptr<ElfFile> FindDebugFile(const std::string& own_path) const;

 private:
  std::string image_;
  Elf* elf_ = nullptr;
};

std::unique_ptr<ElfFile> FindDebugFileByBuildId(const std::string& build_id);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_LIBDW_ELF_FILE_H_

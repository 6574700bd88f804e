#ifndef TICKWALK_SYMBOLS_ELF_DEBUG_FILES_H_
#define TICKWALK_SYMBOLS_ELF_DEBUG_FILES_H_

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/dwarf_unit.h"
#include "symbols/elf/elf_file.h"
#include "symbols/symbol_reader.h"

namespace tickwalk::internal {

// Finds and holds the files over which one module's symbols and debug data are
// spread. A file with another build id, or another unit id, is never used.
class DebugFiles {
 public:
  // Null if no file fits. Both arguments must outlive the result.
  static std::unique_ptr<DebugFiles> Find(const ProfileData::Mapping& mapping,
                                          const SymbolSource& source);
  DebugFiles(const ProfileData::Mapping& mapping, const SymbolSource& source)
      : mapping_(mapping), source_(source) {}

  // The module's own file or, if that is gone, its debug file.
  const ElfFile& module() const { return *module_; }
  // Each of these two may be null. The second is the compressed symbol table
  // that Fedora and RHEL put into stripped files, called MiniDebugInfo.
  const ElfFile* separate() const { return separate_.get(); }
  const ElfFile* embedded() const { return embedded_.get(); }

  DwarfFile& dwarf() { return *dwarf_; }
  // The unit that a skeleton stands for, from a .dwo or .dwp file. Any other
  // unit, and a skeleton whose file is missing, gives itself.
  DwarfUnit& ContentOf(DwarfUnit& unit);

  // What is missing so far and how to get it, or empty.
  std::string_view problem() const { return problem_; }
  bool lacks_only_inlined_names() const;

  template <typename Visitor>
  void ForEachFile(Visitor visit) const {
    for (const FilePointer* file :
         {&module_, &separate_, &embedded_, &shared_}) {
      if (*file) visit(**file);
    }
    for (const FilePointer& file : split_files_) visit(*file);
    if (!packages_) return;
    for (const FilePointer& file : *packages_) visit(*file);
  }

 private:
  using FilePointer = std::unique_ptr<ElfFile>;

  FilePointer OpenModule();
  FilePointer FindCandidate(std::string_view build_id,
                            const char* section) const;
  FilePointer FindByDebugLink() const;
  FilePointer Fetch(std::string_view build_id);
  FilePointer FindShared(ElfFile& file);
  void ReadDwarf(ElfFile& file);
  DwarfUnit* FindInPackages(uint64_t id);
  DwarfUnit* FindUnit(const DwarfSections& sections, uint64_t id);

  const ProfileData::Mapping& mapping_;
  const SymbolSource& source_;
  FilePointer module_;
  FilePointer separate_;
  FilePointer embedded_;
  FilePointer shared_;  // What dwz moved out of several files.
  std::optional<std::vector<FilePointer>> packages_;
  std::vector<FilePointer> split_files_;
  std::optional<DwarfFile> shared_dwarf_;
  std::optional<DwarfFile> dwarf_;
  std::deque<DwarfFile> split_dwarf_;
  std::string_view problem_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_DEBUG_FILES_H_

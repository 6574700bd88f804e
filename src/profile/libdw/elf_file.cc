#include "profile/libdw/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <utility>

namespace tickwalk::internal {
namespace {

constexpr char kDebugRoot[] = "/usr/lib/debug";

void PrepareLibelf() {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return nullptr;
  PrepareLibelf();
  auto file = std::make_unique<ElfFile>();
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  file->elf_ = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  if (file->elf_ != nullptr) elf_cntl(file->elf_, ELF_C_FDREAD);
  close(descriptor);
  return elf_kind(file->elf_) == ELF_K_ELF ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::FromImage(std::string image) {
  PrepareLibelf();
  auto file = std::make_unique<ElfFile>();
  file->image_ = std::move(image);
  file->elf_ = elf_memory(file->image_.data(), file->image_.size());
  return elf_kind(file->elf_) == ELF_K_ELF ? std::move(file) : nullptr;
}

std::string_view ElfFile::bytes() const {
  size_t size = 0;
  const char* begin = elf_rawfile(elf_, &size);
  return {begin, size};
}

std::string ElfFile::BuildId() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &id);
  return size > 0 ? std::string(static_cast<const char*>(id),
                                static_cast<size_t>(size))
                  : "";
}

std::optional<GElf_Phdr> ElfFile::FirstCodeSegment() const {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf_, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
      return segment;
  }
  return std::nullopt;
}

Elf_Scn* ElfFile::FindSection(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return nullptr;
  for (Elf_Scn* section = nullptr;
       (section = elf_nextscn(elf_, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        header.sh_type == SHT_NOBITS)
      continue;
    const char* own_name = elf_strptr(elf_, names, header.sh_name);
    if (own_name != nullptr && own_name == name) return section;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> FindDebugFileByBuildId(const std::string& build_id) {
  if (build_id.empty()) return nullptr;
  const auto* id = reinterpret_cast<const uint8_t*>(build_id.data());
  std::unique_ptr<ElfFile> file = ElfFile::Open(
      fmt::format("{}/.build-id/{:02x}/{:02x}.debug", kDebugRoot, id[0],
                  fmt::join(id + 1, id + build_id.size(), "")));
  return file && file->BuildId() == build_id ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::FindDebugFile(
    const std::string& own_path) const {
  const std::string build_id = BuildId();
  if (std::unique_ptr<ElfFile> file = FindDebugFileByBuildId(build_id))
    return file;

  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_, &checksum);
  if (name == nullptr) return nullptr;
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::canonical(own_path, error).parent_path();
  for (const std::filesystem::path& place :
       {folder, folder / ".debug", kDebugRoot / folder.relative_path()}) {
    std::unique_ptr<ElfFile> file = Open((place / name).string());
    if (!file || file->BuildId() != build_id ||
        file->bytes().size() == bytes().size())
      continue;
    const std::string_view content = file->bytes();
    if (!build_id.empty() ||
        crc32_z(0, reinterpret_cast<const Bytef*>(content.data()),
                content.size()) == checksum) {
      return file;
    }
  }
  return nullptr;
}

}  // namespace tickwalk::internal

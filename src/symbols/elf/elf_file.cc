#include "symbols/elf/elf_file.h"

#include <elf.h>

#include <bit>
#include <utility>

#include "base/byte_cursor.h"
#include "symbols/elf/decompress.h"

namespace tickwalk::internal {
namespace {

constexpr uint64_t kCompressedFlag = 0x800;  // SHF_COMPRESSED
constexpr uint32_t kZlibFormat = 1;
constexpr uint32_t kZstdFormat = 2;
constexpr std::string_view kOldCompressedPrefix = ".zdebug_";

}  // namespace

bool ElfFile::Segment::is_code() const {
  return type == PT_LOAD && (flags & PF_X) != 0;
}

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path) {
  auto file = std::make_unique<ElfFile>();
  file->content_ = FileContent::Open(path);
  if (!file->content_) return nullptr;
  file->bytes_ = file->content_->bytes();
  file->path_ = path;
  return file->ReadHeaders() ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::FromImage(std::string image) {
  auto file = std::make_unique<ElfFile>();
  file->bytes_ = file->image_ = std::move(image);
  return file->ReadHeaders() ? std::move(file) : nullptr;
}

std::string_view ElfFile::Load(std::string_view part) const {
  if (content_) content_->Load(part);
  return part;
}

bool ElfFile::ReadHeaders() {
  constexpr char kOwnOrder =
      std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  Load(Slice(bytes_, 0, sizeof(Elf64_Ehdr)));
  if (bytes_.size() < sizeof(Elf32_Ehdr) || !bytes_.starts_with(ELFMAG) ||
      bytes_[EI_DATA] != kOwnOrder)
    return false;
  is_64_bit_ = bytes_[EI_CLASS] == ELFCLASS64;
  is_64_bit_ ? ReadTables<Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr>()
             : ReadTables<Elf32_Ehdr, Elf32_Phdr, Elf32_Shdr>();
  return true;
}

template <typename FileHeader, typename SegmentHeader, typename SectionHeader>
void ElfFile::ReadTables() {
  const auto file = StructAt<FileHeader>(bytes_, 0);
  machine_ = file.e_machine;
  entry_point_ = file.e_entry;
  Load(Slice(bytes_, file.e_phoff, file.e_phnum * sizeof(SegmentHeader)));
  for (size_t i = 0; i < file.e_phnum; ++i) {
    const auto s = StructAt<SegmentHeader>(
        bytes_, file.e_phoff + i * sizeof(SegmentHeader));
    segments_.push_back(
        {s.p_type, s.p_flags, s.p_offset, s.p_vaddr, s.p_memsz, s.p_align});
  }
  if (file.e_shoff == 0) return;
  const std::string_view table = Slice(bytes_, file.e_shoff);
  const auto section_at = [&](uint64_t index) {
    constexpr size_t kSize = sizeof(SectionHeader);
    return StructAt<SectionHeader>(Load(Slice(table, index * kSize, kSize)), 0);
  };
  // Numbers too large for the file header are kept in the first section's.
  const uint64_t count = std::min<uint64_t>(
      file.e_shnum != 0 ? file.e_shnum : section_at(0).sh_size,
      table.size() / sizeof(SectionHeader));
  const SectionHeader names = section_at(
      file.e_shstrndx != SHN_XINDEX ? file.e_shstrndx : section_at(0).sh_link);
  const std::string_view all_names =
      Load(Slice(bytes_, names.sh_offset, names.sh_size));
  for (uint64_t i = 0; i < count; ++i) {
    const SectionHeader s = section_at(i);
    sections_.push_back(
        {ByteCursor(all_names, s.sh_name).ReadTerminated(), s.sh_type,
         s.sh_link, s.sh_flags, s.sh_addr, s.sh_size,
         Slice(bytes_, s.sh_offset, s.sh_type != SHT_NOBITS ? s.sh_size : 0)});
  }
}

ElfFile::Segment ElfFile::CodeSpan() const {
  Segment span = {};
  for (const Segment& segment : segments_) {
    if (!segment.is_code()) continue;
    if (span.type == PT_NULL) span = segment;
    span.size = segment.address + segment.size - span.address;
  }
  return span;
}

std::string_view ElfFile::BytesAt(uint64_t address, uint64_t size) const {
  for (const Segment& segment : segments_) {
    if (segment.type == PT_LOAD && address - segment.address < segment.size)
      return Load(Slice(Slice(bytes_, segment.offset, segment.size),
                        address - segment.address, size));
  }
  return {};
}

std::string_view ElfFile::BuildId() const {
  constexpr uint32_t kBuildIdNote = 3;
  std::vector<std::string_view> areas;
  for (const Section& section : sections_) {
    if (section.type == SHT_NOTE) areas.push_back(section.stored);
  }
  for (const Segment& segment : segments_) {
    if (segment.type == PT_NOTE && sections_.empty())
      areas.push_back(Slice(bytes_, segment.offset, segment.size));
  }
  for (const std::string_view notes : areas) {
    for (ByteCursor in(Load(notes)); !in.AtEnd();) {
      const auto name_size = in.Read<uint32_t>();
      const auto data_size = in.Read<uint32_t>();
      const auto type = in.Read<uint32_t>();
      const uintptr_t name = in.Skip(AlignUp(name_size, 4)).begin;
      if (type == kBuildIdNote && Slice(notes, name).starts_with("GNU"))
        return Slice(notes, in.position(), data_size);
      in.Skip(AlignUp(data_size, 4));
    }
  }
  return {};
}

const ElfFile::Section* ElfFile::FindSection(std::string_view name) const {
  const Section* section = FindUnloaded(name);
  if (section != nullptr) Load(section->stored);
  return section;
}

const ElfFile::Section* ElfFile::FindUnloaded(std::string_view name) const {
  // Beside the section with the code's unit, a .dwo file can have many small
  // ones of the same name, for types.
  const Section* largest = nullptr;
  for (const Section& section : sections_) {
    const bool matches = section.name.starts_with(kOldCompressedPrefix)
                             ? section.name.substr(2) == name.substr(1)
                             : section.name == name;
    if (matches && section.stored.size() >
                       (largest != nullptr ? largest->stored.size() : 0))
      largest = &section;
  }
  return largest;
}

std::string_view ElfFile::UnloadedContent(std::string_view name) {
  const Section* section = FindUnloaded(name);
  if (section == nullptr) return {};
  if ((section->flags & kCompressedFlag) == 0 &&
      !section->name.starts_with(kOldCompressedPrefix))
    return section->stored;
  if (!unpacked_.contains(section))
    unpacked_.emplace(section, Unpack(*section));
  return unpacked_[section];
}

std::string_view ElfFile::Unpack(const Section& section) {
  ByteCursor in(Load(section.stored));
  uint32_t format = kZlibFormat;
  uint64_t size = 0;
  if ((section.flags & kCompressedFlag) != 0) {
    const size_t word = is_64_bit_ ? 8 : 4;
    format = in.Read<uint32_t>();
    in.Skip(word - 4);
    size = in.ReadNumber(word);
    in.Skip(word);
  } else {  // "ZLIB", then the size with its highest byte first.
    in.Skip(4);
    for (int i = 0; i < 8; ++i) size = size << 8 | in.Read<uint8_t>();
  }
  // More than that means a damaged header.
  constexpr uint64_t kMaxRatio = 1024;
  const std::string_view packed = Slice(section.stored, in.position());
  if (size <= std::min<uint64_t>(kMaxRatio * packed.size(), PTRDIFF_MAX)) {
    const auto length = static_cast<size_t>(size);
    std::unique_ptr<char[]> memory(new char[length]);
    const std::span out(memory.get(), length);
    if (format == kZlibFormat
            ? UnpackZlib(packed, out)
            : format == kZstdFormat && UnpackZstd(packed, out)) {
      unpacked_memory_.push_back(std::move(memory));
      unpacked_size_ += length;
      return {out.data(), length};
    }
  }
  has_unreadable_section_ = true;
  return {};
}

}  // namespace tickwalk::internal

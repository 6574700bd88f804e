#include "symbols/elf/elf_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <bit>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/byte_cursor.h"
#include "platform/posix/cpu_clock.h"
#include "platform/posix/descriptor.h"
#include "symbols/elf/decompress.h"

namespace tickwalk::internal {
namespace {

constexpr uint64_t kCompressedFlag = 0x800;  // SHF_COMPRESSED
constexpr uint32_t kZlibFormat = 1;
constexpr uint32_t kZstdFormat = 2;
constexpr std::string_view kOldCompressedPrefix = ".zdebug_";

// A shortage must not be mistaken for a file that is not there.
void ThrowIfShortage() {
  if (errno == ENOMEM) throw std::bad_alloc();
  if (errno == EMFILE || errno == ENFILE)
    throw std::system_error(errno, std::generic_category());
}

std::array<int64_t, 3> StampOf(const struct stat& status) {
  return {static_cast<int64_t>(status.st_ino), status.st_size,
          ToNanos(status.st_mtim).count()};
}

}  // namespace

bool ElfFile::IsStale() const {
  struct stat status = {};
  return stat(path_.c_str(), &status) == 0 && StampOf(status) != stamp_;
}

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path) {
  // Opening a device or a pipe could have an effect, so look first.
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return nullptr;
  const Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor || fstat(descriptor.number(), &status) != 0) {
    ThrowIfShortage();
    return nullptr;
  }
  auto file = std::make_unique<ElfFile>();
  const auto size = static_cast<size_t>(status.st_size);
  void* mapping =
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor.number(), 0);
  if (mapping == MAP_FAILED) {
    ThrowIfShortage();
    return nullptr;
  }
  file->mapping_ = mapping;
  file->bytes_ = {static_cast<const char*>(mapping), size};
  file->path_ = path;
  file->stamp_ = StampOf(status);
  return file->ReadHeaders() ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::FromImage(std::string image) {
  auto file = std::make_unique<ElfFile>();
  file->bytes_ = file->image_ = std::move(image);
  return file->ReadHeaders() ? std::move(file) : nullptr;
}

ElfFile::~ElfFile() {
  if (mapping_ != nullptr) munmap(mapping_, bytes_.size());
}

bool ElfFile::ReadHeaders() {
  constexpr char kOwnOrder =
      std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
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
  for (size_t i = 0; i < file.e_phnum; ++i) {
    const auto s = StructAt<SegmentHeader>(
        bytes_, file.e_phoff + i * sizeof(SegmentHeader));
    segments_.push_back(
        {s.p_type, s.p_flags, s.p_offset, s.p_vaddr, s.p_memsz, s.p_align});
  }
  if (file.e_shoff == 0) return;
  const std::string_view table = Slice(bytes_, file.e_shoff);
  const auto section_at = [table](uint64_t index) {
    return StructAt<SectionHeader>(table, index * sizeof(SectionHeader));
  };
  // Numbers too large for the file header are kept in the first section's.
  const uint64_t count = std::min<uint64_t>(
      file.e_shnum != 0 ? file.e_shnum : section_at(0).sh_size,
      table.size() / sizeof(SectionHeader));
  const SectionHeader names = section_at(
      file.e_shstrndx != SHN_XINDEX ? file.e_shstrndx : section_at(0).sh_link);
  for (uint64_t i = 0; i < count; ++i) {
    const SectionHeader s = section_at(i);
    sections_.push_back(
        {ByteCursor(Slice(bytes_, names.sh_offset, names.sh_size), s.sh_name)
             .ReadTerminated(),
         s.sh_type, s.sh_link, s.sh_flags, s.sh_addr, s.sh_size,
         Slice(bytes_, s.sh_offset, s.sh_type != SHT_NOBITS ? s.sh_size : 0)});
  }
}

std::string_view ElfFile::BytesAt(uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (segment.type == PT_LOAD && address - segment.address < segment.size)
      return Slice(Slice(bytes_, segment.offset, segment.size),
                   address - segment.address);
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
    for (ByteCursor in(notes); !in.AtEnd();) {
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

std::string_view ElfFile::Content(std::string_view name) {
  const Section* section = FindSection(name);
  if (section == nullptr) return {};
  if ((section->flags & kCompressedFlag) == 0 &&
      !section->name.starts_with(kOldCompressedPrefix))
    return section->stored;
  if (!unpacked_.contains(section))
    unpacked_.emplace(section, Unpack(*section));
  return unpacked_[section];
}

std::string_view ElfFile::Unpack(const Section& section) {
  ByteCursor in(section.stored);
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

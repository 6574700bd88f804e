#include "platform/elf/elf_image.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

#include "arch/native.h"
#include "base/hash.h"
#include "platform/elf/elf_types.h"
#include "platform/memory.h"

namespace tickwalk::internal {
namespace {

constexpr uint32_t kEhFrameSegment = 0x6474e550;  // PT_GNU_EH_FRAME
constexpr uint32_t kSolarisEhFrameSegment = 0x6464e550;
constexpr uint32_t kBuildIdNote = 3;  // NT_GNU_BUILD_ID
constexpr uint32_t kMaxBuildIdSize = 64;

// Serves what it can from `bytes`, and the rest by fault-free copies.
struct ImageMemory {
  AddressRange range;
  const uint8_t* bytes;

  // It fills the caller's variable, since a copy would cost a handler's stack.
  template <typename T>
  bool Read(uintptr_t address, T* value) const {
    if (!range.Contains(address, sizeof *value))
      return CopyWithoutFault(address, value, sizeof *value);
    std::memcpy(value, bytes + (address - range.begin), sizeof *value);
    return true;
  }
};

AddressRange FindBuildId(const ImageMemory& memory, AddressRange notes,
                         uintptr_t alignment) {
  struct Note {
    uint32_t name_size, data_size, type;
    char name[4];
  };
  for (uintptr_t at = notes.begin; notes.Contains(at, sizeof(Note));) {
    Note note;
    if (!memory.Read(at, &note) || note.name_size > notes.size() ||
        note.data_size > notes.size())
      break;
    const uintptr_t data =
        AlignUp(at + offsetof(Note, name) + note.name_size, alignment);
    if (note.type == kBuildIdNote && note.name_size == 4 &&
        note.name[0] == 'G' && note.data_size <= kMaxBuildIdSize) {
      return {data, data + note.data_size};
    }
    at = AlignUp(data + note.data_size, alignment);
  }
  return {};
}

void AddLoadSegment(Module& module, ElfDetails& image,
                    const ElfSegment& segment, AddressRange range) {
  if (module.base == 0)
    module.base = range.begin - static_cast<uintptr_t>(segment.p_offset);
  if ((segment.p_flags & PF_R) != 0) module.AddReadable(range);
  if ((segment.p_flags & PF_X) == 0) return;
  if (module.code.empty()) {
    module.code.begin = range.begin;
    image.code_file_offset = segment.p_offset;
  }
  module.code.end = range.end;
}

bool ReadSegments(const ImageMemory& memory, uintptr_t table, size_t count,
                  Module& module, ElfDetails& image) {
  uint64_t layout = 0;
  for (size_t i = 0; i < count; ++i) {
    ElfSegment segment;
    if (!memory.Read(table + i * sizeof segment, &segment)) return false;
    layout = MixHash(MixHash(layout, segment.p_vaddr), segment.p_memsz);
    const uintptr_t begin = image.bias + segment.p_vaddr;
    const AddressRange range = {begin, begin + segment.p_memsz};
    if (segment.p_type == PT_LOAD)
      AddLoadSegment(module, image, segment, range);
    if (segment.p_type == PT_DYNAMIC) image.dynamic = range;
    if (segment.p_type == kEhFrameSegment) module.eh_frame_hdr = range;
    if (segment.p_type == kSolarisEhFrameSegment) module.eh_frame_hdr = range;
    if (Cpu::kOwnTableSegment != 0 && segment.p_type == Cpu::kOwnTableSegment)
      module.own_table = range;
    if (segment.p_type == PT_NOTE && image.build_id.empty()) {
      image.build_id = FindBuildId(memory, range, segment.p_align == 8 ? 8 : 4);
    }
  }
  uint64_t identity = layout;
  for (uintptr_t at = image.build_id.begin; at < image.build_id.end; ++at) {
    uint8_t byte = 0;
    if (!memory.Read(at, &byte)) return false;
    identity = HashBytes(identity, &byte, 1);
  }
  module.identity = (static_cast<uintptr_t>(identity) & ~Module::kHasBuildId) |
                    (image.build_id.empty() ? 0 : Module::kHasBuildId);
  return true;
}

bool IsElf(const ElfHeader& header) {
  return header.e_ident[EI_MAG0] == ELFMAG0 &&
         header.e_ident[EI_MAG1] == ELFMAG1 &&
         header.e_ident[EI_MAG2] == ELFMAG2 &&
         header.e_ident[EI_MAG3] == ELFMAG3 &&
         header.e_phentsize == sizeof(ElfSegment);
}

// Empty unless a file header lies at `base`.
TICKWALK_NOINLINE AddressRange FindSegmentTable(const ImageMemory& memory,
                                                uintptr_t base,
                                                uintptr_t* bias) {
  constexpr size_t kMaxSegments = 64;
  ElfHeader header;
  if (!memory.Read(base, &header) || !IsElf(header) ||
      header.e_phnum > kMaxSegments)
    return {};
  const uintptr_t begin = base + header.e_phoff;
  const AddressRange table = {begin,
                              begin + header.e_phnum * sizeof(ElfSegment)};
  for (uintptr_t at = table.begin; at < table.end; at += sizeof(ElfSegment)) {
    ElfSegment segment;
    if (!memory.Read(at, &segment) || segment.p_type != PT_LOAD) continue;
    *bias = base - (segment.p_vaddr - segment.p_offset);
    return table;
  }
  return {};
}

template <typename T>
bool ReadAt(std::FILE* file, uint64_t offset, T* value) {
  return fseeko(file, static_cast<off_t>(offset), SEEK_SET) == 0 &&
         std::fread(value, sizeof *value, 1, file) == 1;
}

}  // namespace

ElfImage ReadListedImage(uintptr_t bias, const void* program_headers,
                         size_t count) noexcept {
  const ImageMemory memory = {{kMinPageSize, UINTPTR_MAX},
                              ToPointer<const uint8_t>(kMinPageSize)};
  ElfImage image;
  image.bias = bias;
  ReadSegments(memory, ToAddress(program_headers), count, image.module, image);
  return image;
}

bool ReadUnloadableImage(uintptr_t base, Module* module,
                         ElfDetails* image) noexcept {
  // Enough for the headers and the build id of a usual library, in one copy.
  uint8_t copy[768];
  if (!CopyWithoutFault(base, copy, sizeof copy)) return false;
  const ImageMemory memory = {{base, base + sizeof copy}, copy};

  const AddressRange table = FindSegmentTable(memory, base, &image->bias);
  return !table.empty() &&
         ReadSegments(memory, table.begin, table.size() / sizeof(ElfSegment),
                      *module, *image);
}

AddressRange FindEhFrameSection(const char* path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  // NOLINTNEXTLINE(clang-analyzer-unix.Stream): the pointer closes it.
  const std::unique_ptr<std::FILE, decltype(close)> file(
      std::fopen(path, "rbe"), close);
  ElfHeader header;
  ElfSection names;
  const auto read_section = [&](size_t index, ElfSection* section) {
    return ReadAt(file.get(), header.e_shoff + index * sizeof(ElfSection),
                  section);
  };
  if (!file || !ReadAt(file.get(), 0, &header) || !IsElf(header) ||
      !read_section(header.e_shstrndx, &names)) {
    return {};
  }
  for (size_t i = 0; i < header.e_shnum; ++i) {
    constexpr char kWanted[] = ".eh_frame";
    ElfSection section;
    char name[sizeof kWanted];
    if (read_section(i, &section) &&
        ReadAt(file.get(), names.sh_offset + section.sh_name, &name) &&
        std::equal(name, name + sizeof name, kWanted)) {
      return {section.sh_addr, section.sh_addr + section.sh_size};
    }
  }
  return {};
}

}  // namespace tickwalk::internal

#include "process/memory_image.h"

#include <elf.h>

#include <algorithm>
#include <map>

#include "base/address.h"
#include "platform/elf/elf_types.h"
#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {
namespace {

using namespace std::string_view_literals;
using Segments = std::vector<ElfSegment>;

constexpr size_t kMaxImageSize = size_t{512} << 20;

void Append(std::string& image, const auto& value) {
  image.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// The file offset of each table that the dynamic section points to, by its tag.
std::map<int64_t, uintptr_t> FindTables(std::string_view image,
                                        const Segments& segments,
                                        uintptr_t bias) {
  const auto dynamic =
      std::ranges::find(segments, PT_DYNAMIC, &ElfSegment::p_type);
  if (dynamic == segments.end()) return {};
  const std::string_view entries = Slice(
      image, dynamic->p_offset, std::min<size_t>(dynamic->p_filesz, 1 << 16));
  std::map<int64_t, uintptr_t> tables;
  for (size_t at = 0; at < entries.size(); at += sizeof(ElfDynamic)) {
    const auto entry = StructAt<ElfDynamic>(entries, at);
    constexpr int64_t kTags[] = {DT_SYMTAB, DT_STRTAB, DT_HASH,   DT_GNU_HASH,
                                 DT_VERSYM, DT_VERDEF, DT_VERNEED};
    if (std::ranges::count(kTags, entry.d_tag) == 0) continue;
    // Some loaders add the bias to these, and some do not.
    const uintptr_t address =
        entry.d_un.d_ptr - (entry.d_un.d_ptr >= bias ? bias : 0);
    for (const ElfSegment& segment : segments) {
      if (segment.p_type == PT_LOAD &&
          address - segment.p_vaddr < segment.p_filesz)
        tables[entry.d_tag] = segment.p_offset + (address - segment.p_vaddr);
    }
  }
  return tables;
}

// Section headers are not loaded, so this writes those that naming needs.
void AppendSections(std::string& image, const Segments& segments,
                    uintptr_t bias, ElfHeader& header) {
  std::map<int64_t, uintptr_t> tables = FindTables(image, segments, bias);
  const uintptr_t symbols = tables[DT_SYMTAB];
  const uintptr_t strings = tables[DT_STRTAB];
  uintptr_t symbols_end = image.size();  // Where the next table begins.
  for (const auto& [tag, offset] : tables) {
    if (offset > symbols) symbols_end = std::min(symbols_end, offset);
  }
  constexpr std::string_view kNames = "\0.dynsym\0.dynstr\0.text\0"sv;
  const uintptr_t names = image.size();
  image += kNames;
  image.resize(AlignUp(image.size(), kWordSize));
  header.e_shoff = image.size();
  header.e_shentsize = sizeof(ElfSection);
  header.e_shnum = 0;
  const auto add = [&](std::string_view name, uint32_t type, uintptr_t begin,
                       uintptr_t end) {
    ElfSection section = {};
    section.sh_name = static_cast<uint32_t>(kNames.find(name));
    section.sh_type = type;
    section.sh_offset = begin;
    section.sh_size = begin != 0 ? end - begin : 0;
    section.sh_link = type == SHT_DYNSYM ? 2 : 0;
    Append(image, section);
    return header.e_shnum++;
  };
  add("", SHT_NULL, 0, 0);
  add(".dynsym", SHT_DYNSYM, symbols, symbols_end);
  add(".dynstr", SHT_STRTAB, strings, names);
  // It tells a module from a debug file. Nothing reads its content.
  add(".text", SHT_PROGBITS, names, names + 1);
  header.e_shstrndx = add("", SHT_STRTAB, names, names + kNames.size());
}

}  // namespace

std::string CopyLoadedModule(const MemoryReader& read, uintptr_t address) {
  ElfHeader header = {};
  if (read(address, &header, sizeof header) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_phentsize != sizeof(ElfSegment) || header.e_phnum > 64)
    return {};
  Segments segments(header.e_phnum);
  read(address + header.e_phoff, segments.data(),
       segments.size() * sizeof(ElfSegment));
  const auto first = std::ranges::find(segments, PT_LOAD, &ElfSegment::p_type);
  if (first == segments.end()) return {};
  const uintptr_t bias = address - (first->p_vaddr - first->p_offset);

  std::string image(sizeof header, '\0');
  for (const ElfSegment& segment : segments) {
    if (segment.p_type != PT_LOAD || segment.p_filesz == 0) continue;
    // Its last byte shows that the size is true, before memory is spent on it.
    char last = 0;
    const uintptr_t begin = bias + segment.p_vaddr;
    if (segment.p_filesz > kMaxImageSize ||
        segment.p_offset > image.size() + (4 << 20) ||
        segment.p_offset + segment.p_filesz > kMaxImageSize ||
        read(begin + segment.p_filesz - 1, &last, 1) != 1)
      return {};
    image.resize(
        std::max<size_t>(image.size(), segment.p_offset + segment.p_filesz));
    read(begin, &image[segment.p_offset], segment.p_filesz);
  }
  AppendSections(image, segments, bias, header);
  std::memcpy(image.data(), &header, sizeof header);
  return image;
}

}  // namespace tickwalk::internal

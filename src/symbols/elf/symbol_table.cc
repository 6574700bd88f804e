#include "symbols/elf/symbol_table.h"

#include <elf.h>

#include <algorithm>
#include <tuple>

#include "base/byte_cursor.h"

namespace tickwalk::internal {

SymbolTable::SymbolTable(std::initializer_list<const ElfFile*> files, Of kind) {
  for (const ElfFile* file : files) {
    for (const char* name : {".symtab", ".dynsym"}) {
      const ElfFile::Section* section =
          file != nullptr ? file->FindSection(name) : nullptr;
      if (section == nullptr || section->link >= file->sections().size())
        continue;
      file->is_64_bit() ? AddSection<Elf64_Sym>(*file, *section, kind)
                        : AddSection<Elf32_Sym>(*file, *section, kind);
    }
  }
  // Of several names for one function, prefer the one that people call it by:
  // `malloc` to `__libc_malloc`, and `free` to `cfree@GLIBC_2.2.5`.
  const auto flaws = [](const Symbol& symbol) {
    std::string_view name = symbol.name;
    name = name.substr(0, name.find('@'));
    return std::tuple(name.find_first_not_of('_'), symbol.is_local, name.size(),
                      name);
  };
  symbols_.Sort(
      [&](const Symbol& a, const Symbol& b) { return flaws(a) > flaws(b); });
}

template <typename ElfSymbol>
void SymbolTable::AddSection(const ElfFile& file,
                             const ElfFile::Section& section, Of kind) {
  // Up to its last zero, so that every name has an end.
  std::string_view names = file.Load(file.sections()[section.link].stored);
  names = names.substr(0, names.rfind('\0') + 1);
  symbols_.MakeRoom(section.stored.size() / sizeof(ElfSymbol));
  const uint64_t mode_bits = file.machine() == EM_ARM ? 1 : 0;
  for (size_t at = 0; at < section.stored.size(); at += sizeof(ElfSymbol)) {
    const auto symbol = StructAt<ElfSymbol>(section.stored, at);
    // An indirect function's symbol names its resolver after what it resolves.
    const int type = ELF32_ST_TYPE(symbol.st_info);
    const bool is_wanted = kind == Of::kVariables
                               ? type == STT_OBJECT
                               : type == STT_FUNC || type == STT_NOTYPE;
    if (!is_wanted || symbol.st_shndx == SHN_UNDEF ||
        symbol.st_shndx == SHN_ABS)
      continue;

    const bool is_local = ELF32_ST_BIND(symbol.st_info) == STB_LOCAL;
    // A local label without a size marks a place within a function.
    if (symbol.st_name == 0 || symbol.st_name >= names.size() ||
        (type == STT_NOTYPE && is_local && symbol.st_size == 0))
      continue;
    const uint64_t begin = symbol.st_value & ~mode_bits;
    symbols_.Add(begin, begin + std::max<uint64_t>(symbol.st_size, 1),
                 {&names[symbol.st_name], is_local});
  }
}

std::string_view SymbolTable::Find(uint64_t address) const {
  const auto* entry = symbols_.Find(address);
  return entry != nullptr ? entry->value.name : std::string_view();
}

std::pair<uint64_t, uint64_t> SymbolTable::ExtentAround(
    uint64_t address) const {
  const auto* entry = symbols_.Find(address);
  if (entry == nullptr) return {};
  return {entry->begin, entry->end - entry->begin};
}

std::vector<uint64_t> FindSymbols(const ElfFile& file, std::string_view name) {
  // A static program has only the second.
  const ElfFile::Section* section = file.FindSection(".dynsym");
  if (section == nullptr) section = file.FindSection(".symtab");
  if (section == nullptr || section->link >= file.sections().size()) return {};
  const std::string_view names =
      file.Load(file.sections()[section->link].stored);
  std::vector<uint64_t> addresses;
  const auto find = [&]<typename ElfSymbol>(ElfSymbol symbol) {
    for (size_t at = 0; at < section->stored.size(); at += sizeof symbol) {
      symbol = StructAt<ElfSymbol>(section->stored, at);
      if (symbol.st_shndx != SHN_UNDEF &&
          Slice(names, symbol.st_name).starts_with(name) &&
          Slice(names, symbol.st_name + name.size()).starts_with('\0'))
        addresses.push_back(symbol.st_value);
    }
  };
  file.is_64_bit() ? find(Elf64_Sym()) : find(Elf32_Sym());
  return addresses;
}

uint64_t FindSymbol(const ElfFile& file, std::string_view name) {
  const std::vector<uint64_t> addresses = FindSymbols(file, name);
  return addresses.empty() ? 0 : addresses[0];
}

}  // namespace tickwalk::internal

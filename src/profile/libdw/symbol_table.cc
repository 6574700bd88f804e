#include "profile/libdw/symbol_table.h"

#include <algorithm>
#include <tuple>

namespace tickwalk::internal {

SymbolTable::SymbolTable(const ElfFile& module, const ElfFile* debug_file) {
  for (const ElfFile* file : {&module, debug_file}) {
    if (file == nullptr) continue;
    for (const char* name : {".symtab", ".dynsym"}) {
      if (Elf_Scn* section = file->FindSection(name))
        AddSection(file->elf(), section);
    }
  }
  // Of several names for one function, prefer the one that people call it by:
  // `malloc` to `__libc_malloc`, and `free` to `cfree@GLIBC_2.2.5`.
  const auto flaws = [](const Symbol& symbol) {
    const std::string_view name = symbol.name.substr(0, symbol.name.find('@'));
    return std::tuple(name.find_first_not_of('_'), symbol.is_local, name.size(),
                      name);
  };
  symbols_.Sort(
      [&](const Symbol& a, const Symbol& b) { return flaws(a) > flaws(b); });
}

void SymbolTable::AddSection(Elf* elf, Elf_Scn* section) {
  GElf_Ehdr file_header;
  GElf_Shdr header;
  Elf_Data* data = elf_getdata(section, nullptr);
  if (gelf_getehdr(elf, &file_header) == nullptr ||
      gelf_getshdr(section, &header) == nullptr)
    return;
  const uint64_t mode_bits = file_header.e_machine == EM_ARM ? 1 : 0;
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    // An indirect function's symbol names its resolver after what it resolves.
    const int type = GELF_ST_TYPE(symbol.st_info);
    if ((type != STT_FUNC && type != STT_NOTYPE) ||
        symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS)
      continue;
    const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
    const bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
    // A local label without a size marks a place within a function.
    if (name == nullptr || name[0] == '\0' ||
        (type == STT_NOTYPE && is_local && symbol.st_size == 0))
      continue;
    const uint64_t begin = symbol.st_value & ~mode_bits;
    symbols_.Add(begin, begin + std::max<uint64_t>(symbol.st_size, 1),
                 {name, is_local});
  }
}

std::string_view SymbolTable::Find(uint64_t address) const {
  const auto* entry = symbols_.Find(address);
  return entry != nullptr ? entry->value.name : std::string_view();
}

}  // namespace tickwalk::internal

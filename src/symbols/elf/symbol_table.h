#ifndef TICKWALK_SYMBOLS_ELF_SYMBOL_TABLE_H_
#define TICKWALK_SYMBOLS_ELF_SYMBOL_TABLE_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "symbols/elf/elf_file.h"
#include "symbols/elf/range_index.h"

namespace tickwalk::internal {

// The function symbols of a module and its debug files, which must outlive it.
class SymbolTable {
 public:
  // Null files are skipped.
  SymbolTable(std::initializer_list<const ElfFile*> files);

  // Empty unless a symbol's own size reaches the address. One without a size,
  // as in assembly, covers only its first byte.
  std::string_view Find(uint64_t address) const;

  size_t memory() const { return symbols_.memory(); }

 private:
  struct Symbol {
    const char* name;  // Most are never read, and so not measured either.
    bool is_local;
  };

  template <typename ElfSymbol>
  void AddSection(const ElfFile& file, const ElfFile::Section& section);

  RangeIndex<Symbol> symbols_;
};

// The file's own address of a function or variable that it defines, or 0.
uint64_t FindSymbol(const ElfFile& file, std::string_view name);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_SYMBOL_TABLE_H_

#ifndef TICKWALK_SYMBOLS_ELF_SYMBOL_TABLE_H_
#define TICKWALK_SYMBOLS_ELF_SYMBOL_TABLE_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "symbols/elf/elf_file.h"
#include "symbols/elf/range_index.h"

namespace tickwalk::internal {

// The symbols of a module and its debug files, which must outlive it.
class SymbolTable {
 public:
  enum class Of : uint8_t { kFunctions, kVariables };

  // Null files are skipped.
  SymbolTable(std::initializer_list<const ElfFile*> files,
              Of kind = Of::kFunctions);

  // Empty unless a symbol's own size reaches the address. One without a size,
  // as in assembly, covers only its first byte.
  std::string_view Find(uint64_t address) const;
  // The first address and the size of that symbol.
  std::pair<uint64_t, uint64_t> ExtentAround(uint64_t address) const;

  size_t memory() const { return symbols_.memory(); }

 private:
  struct Symbol {
    const char* name;  // Most are never read, and so not measured either.
    bool is_local;
  };

  template <typename ElfSymbol>
  void AddSection(const ElfFile& file, const ElfFile::Section& section,
                  Of kind);

  RangeIndex<Symbol> symbols_;
};

// The file's own address of a function or variable that it defines, or 0.
uint64_t FindSymbol(const ElfFile& file, std::string_view name);
// The same for each of its versions.
std::vector<uint64_t> FindSymbols(const ElfFile& file, std::string_view name);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_SYMBOL_TABLE_H_

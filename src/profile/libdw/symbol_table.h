#ifndef TICKWALK_PROFILE_LIBDW_SYMBOL_TABLE_H_
#define TICKWALK_PROFILE_LIBDW_SYMBOL_TABLE_H_

#include <gelf.h>

#include <cstdint>
#include <string_view>

#include "profile/libdw/elf_file.h"
#include "profile/libdw/range_index.h"

namespace tickwalk::internal {

// The function symbols of a module and its debug file, which must outlive it.
class SymbolTable {
 public:
  SymbolTable(const ElfFile& module, const ElfFile* debug_file);

  // Empty unless a symbol's own size reaches the address. One without a size,
  // as in assembly, covers only its first byte.
  std::string_view Find(uint64_t address) const;

 private:
  struct Symbol {
    std::string_view name;
    bool is_local;
  };

  void AddSection(Elf* elf, Elf_Scn* section);

  RangeIndex<Symbol> symbols_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_LIBDW_SYMBOL_TABLE_H_

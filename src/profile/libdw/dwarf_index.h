#ifndef TICKWALK_PROFILE_LIBDW_DWARF_INDEX_H_
#define TICKWALK_PROFILE_LIBDW_DWARF_INDEX_H_

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "profile/libdw/range_index.h"
#include "profile/symbol_reader.h"

namespace tickwalk::internal {

// Source lines and inlined functions, from a file's DWARF. It keeps its own
// index: Clang writes no .debug_aranges, and libdw's search of scopes walks the
// whole unit for each address.
class DwarfIndex {
 public:
  explicit DwarfIndex(Elf* elf);
  ~DwarfIndex() { dwarf_end(dwarf_); }
  DwarfIndex(const DwarfIndex&) = delete;
  DwarfIndex& operator=(const DwarfIndex&) = delete;

  // As SymbolReader::Describe, for the file's own address.
  std::vector<SymbolReader::SourceFrame> Describe(uint64_t address);

 private:
  struct Unit {
    Dwarf_Die lines;    // Has the line table.
    Dwarf_Die content;  // Has the functions: another, with split DWARF.
  };

  const RangeIndex<Dwarf_Die>& FunctionsOf(Unit unit);
  const std::string& NameOf(Dwarf_Die function);

  Dwarf* dwarf_;
  RangeIndex<Unit> units_;
  std::map<const void*, RangeIndex<Dwarf_Die>> functions_;  // By unit.
  std::unordered_map<const void*, std::string> names_;      // By declaration.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_LIBDW_DWARF_INDEX_H_

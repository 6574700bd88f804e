#ifndef TICKWALK_SYMBOLS_ELF_DWARF_INDEX_H_
#define TICKWALK_SYMBOLS_ELF_DWARF_INDEX_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/elf/debug_files.h"
#include "symbols/elf/dwarf_unit.h"
#include "symbols/elf/line_table.h"
#include "symbols/elf/range_index.h"

namespace tickwalk::internal {

// Source lines and inlined functions, from a module's DWARF. It reads a unit
// only when an address in it is asked for.
class DwarfIndex {
 public:
  explicit DwarfIndex(DebugFiles& files);

  // As SymbolReader::Describe, for the file's own address.
  std::vector<SourceFrame> Describe(uint64_t address);

  // An estimate, in bytes.
  size_t memory() const { return memory_; }

 private:
  // A function's own code, or a call that was inlined into such code.
  struct Call {
    static constexpr size_t kNoCaller = SIZE_MAX;
    uint64_t entry;  // Its offset.
    size_t caller;
    uint32_t file;  // Where the call stands in its caller.
    uint32_t line;
  };
  struct UnitIndex {
    std::vector<Call> calls;  // Each comes after its caller.
    RangeIndex<size_t> calls_by_address;
    // Namespaces, classes and functions, by the offsets of what is inside them.
    RangeIndex<uint64_t> scopes;
  };
  struct CompiledUnit {
    DwarfUnit* unit;
    // Has the functions. With split DWARF it lies in another file.
    DwarfUnit* content = nullptr;
    std::optional<LineTable> lines = {};
  };

  const UnitIndex& IndexOf(DwarfUnit& unit);
  std::string ScopePrefix(DwarfUnit::Place declaration, int depth);
  const std::string& NameOf(DwarfUnit::Place function, int depth = 0);

  DebugFiles& files_;
  size_t memory_ = 0;
  std::vector<CompiledUnit> units_;
  RangeIndex<size_t> units_by_address_;
  std::map<const DwarfUnit*, UnitIndex> indexes_;
  std::map<std::pair<const DwarfUnit*, uint64_t>, std::string> names_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_DWARF_INDEX_H_

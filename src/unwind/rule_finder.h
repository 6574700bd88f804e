#ifndef TICKWALK_UNWIND_RULE_FINDER_H_
#define TICKWALK_UNWIND_RULE_FINDER_H_

#include <cstdint>
#include <optional>

#include "base/unwind_rule.h"
#include "runtime/code_index.h"
#include "tickwalk/tick_sample.h"
#include "unwind/frame.h"
#include "unwind/module_table.h"
#include "unwind/rule_cache.h"

namespace tickwalk::internal {

// Finds each frame's rule during one walk: in the cache, else in the module's
// table, else from the instructions, else the frame pointer's. Signal-safe.
class RuleFinder {
 public:
  // Notes in `libraries` each unloadable library that it meets. What it has
  // noted there it trusts for the rest of the walk.
  RuleFinder(bool use_tables, LibraryMarks& libraries)
      : base_salt_(use_tables ? 0 : kWithoutTablesSalt), libraries_(libraries) {
    libraries.count = 0;
  }

  // Call this first. If it returns true, the rule is last_cached().
  bool FindInCache(const Frame& frame) {
    module_salt_ = 0;
    return FindCached(frame);
  }
  // Unset if the pc is not code, or is a return address that follows no call.
  std::optional<UnwindRule> FindUncached(const Frame& frame);
  // The rule last found, if it is in the cache.
  PackedRule last_cached() const { return last_cached_; }
  FrameKind last_code_kind() const { return last_code_kind_; }
  const PlacedCode* GeneratedCodeAt(uintptr_t address) {
    return generated_.FindAndMark(address);
  }
  // Under which return addresses near the last one found are cached.
  uintptr_t salt() const { return base_salt_ ^ module_salt_; }

  // What the instructions alone say, for a frame whose rule has failed.
  std::optional<UnwindRule> Scan(const Frame& frame) noexcept;
  std::optional<UnwindRule> ScanPrologue(const Frame& frame) noexcept;

  // The frame's whole row, and the module that its expressions are in.
  const IndexedModule* FindRow(const Frame& frame, UnwindRow* row) noexcept;

 private:
  static constexpr auto kWithoutTablesSalt =
      static_cast<uintptr_t>(0xc2b2ae3d27d4eb4f);

  bool FindCached(const Frame& frame) {
    last_cached_ = frame.interrupted ? rule_cache.FindBlock(frame.pc, salt())
                                     : rule_cache.Find(frame.pc, salt());
    return static_cast<bool>(last_cached_);
  }
  const IndexedModule* ModuleAt(uintptr_t address);
  std::optional<LibraryMarks::Mark> MarkLibraryAt(uintptr_t address);
  std::optional<UnwindRule> Derive(const Frame& frame,
                                   const IndexedModule& module,
                                   AddressRange* holds_for) const;

  uintptr_t base_salt_;
  uintptr_t module_salt_ = 0;
  PackedRule last_cached_;
  FrameKind last_code_kind_ = FrameKind::kNative;
  CodeIndex::Reader generated_{code_index};
  LibraryMarks& libraries_;
  std::optional<IndexedModule> last_library_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_RULE_FINDER_H_

#ifndef TICKWALK_UNWIND_RULE_FINDER_H_
#define TICKWALK_UNWIND_RULE_FINDER_H_

#include <cstdint>
#include <optional>
#include <span>

#include "base/unwind_rule.h"
#include "runtime/code_index.h"
#include "tickwalk/tick_sample.h"
#include "unwind/address_space.h"
#include "unwind/frame.h"
#include "unwind/rule_cache.h"

namespace tickwalk::internal {

// The unloadable libraries that one walk has met, in memory of the caller's.
struct LibraryList {
  std::span<LibraryMarks::Mark> room;
  size_t count = 0;
};

// Caches the rule for a pc in one of this process's permanent modules, and
// returns it, if its table is of the kind that compilers usually write. This is
// the first thing that a RuleFinder tries. Signal-safe.
PackedRule LearnPlainRule(const AddressSpace& space,
                          const IndexedModule& module,
                          const Frame& frame) noexcept;

// Finds each frame's rule during one walk: in the cache, else in the module's
// table, else from the instructions, else the frame pointer's. Signal-safe.
class RuleFinder {
 public:
  // A library that it has added to `libraries` is not checked again in this
  // walk.
  RuleFinder(const AddressSpace& space, bool use_tables, LibraryList& libraries)
      : space_(space),
        base_salt_(use_tables ? 0 : kWithoutTablesSalt),
        libraries_(libraries) {}

  // Call this first. If it returns true, the rule is last_cached().
  bool FindInCache(const Frame& frame) {
    module_salt_ = 0;
    return FindCached(frame);
  }
  // Unset if the pc is not code, or is a return address that follows no call.
  std::optional<UnwindRule> FindUncached(const Frame& frame);
  // The rule last found, if it is in the cache.
  PackedRule last_cached() const { return last_cached_; }
  // For a frame whose rule was not looked for here.
  void ForgetLastRule() { last_cached_ = PackedRule(); }
  RuntimeCode* runtime_code() const { return space_.runtime_code; }
  FrameKind last_code_kind() const { return last_code_kind_; }
  const PlacedCode* GeneratedCodeAt(uintptr_t address) {
    return generated_.FindAndMark(address);
  }
  // Mixed into cache keys, so that a library loaded at a reused address misses
  // the old one's rules. It holds for the module of the rule last found.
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
    last_cached_ = frame.interrupted ? space_.rules.FindBlock(frame.pc, salt())
                                     : space_.rules.Find(frame.pc, salt());
    return static_cast<bool>(last_cached_);
  }
  const IndexedModule* ModuleAt(uintptr_t address);
  std::optional<LibraryMarks::Mark> MarkLibraryAt(uintptr_t address);
  std::optional<UnwindRule> Derive(const Frame& frame,
                                   const IndexedModule& module,
                                   AddressRange* holds_for) const;

  const AddressSpace space_;
  uintptr_t base_salt_;
  uintptr_t module_salt_ = 0;
  PackedRule last_cached_;
  FrameKind last_code_kind_ = FrameKind::kNative;
  CodeIndex::Reader generated_{space_.generated_code};
  LibraryList& libraries_;
  std::optional<IndexedModule> last_library_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_RULE_FINDER_H_

// The walker's inner loop: steps for as long as rules are plain and cached and
// the stack is proved. It stops before any frame that it is unsure of.
// Signal-safe.
#ifndef TICKWALK_UNWIND_CACHED_STEPS_H_
#define TICKWALK_UNWIND_CACHED_STEPS_H_

#include <algorithm>
#include <cstdint>

#include "unwind/rule_cache.h"

namespace tickwalk::internal {

struct CachedSteps {
  // The frame reached. `sp` is aligned.
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp;
  uintptr_t alt_fp;
  PackedRule rule;

  uintptr_t rules_used = 0;  // Or-ed together.

  enum class Stop : uint8_t {
    kUnsure,
    kUncached,  // The caller's rule, at `next_pc`.
    kFull,      // There is a caller, but no room for it.
  };
  Stop stop = Stop::kUnsure;
  uintptr_t next_pc = 0;

  // Writes the callers, and returns where it stopped. All of the stack from
  // `sp` up to `end` is readable.
  TICKWALK_ALWAYS_INLINE void** Run(uintptr_t end, uintptr_t salt, void** out,
                                    void** const out_end) {
    using Route = PackedRule::Route;
    constexpr PackedRule kFrameRecord =
        PackedRule::Pack(LinkedFrameRule(kWordSize)).without_trust();
    for (stop = Stop::kUnsure;; ++out) {
      uintptr_t cfa = 0;
      if (rule.route() == Route::kFromSp) [[likely]] {
        if (rule.cfa_offset() > end - sp) break;
        cfa = sp + rule.cfa_offset();
      } else {
        if (rule.without_trust().bits() == kFrameRecord.bits())
          out = ChaseFrameRecords(end, salt, out, out_end);
        if (rule.route() != Route::kFromFp || fp - sp >= end - sp ||
            rule.cfa_offset() > end - fp || fp % kWordSize != 0) {
          break;
        }
        cfa = fp + rule.cfa_offset();
      }
      next_pc = Cpu::StripReturnAddress(LoadForeign(
          cfa - (kHasLinkRegister ? rule.return_slot() : kWordSize)));
      const PackedRule next_rule = rule_cache.Find(next_pc, salt);
      if (!next_rule || out == out_end) [[unlikely]] {
        stop = next_rule ? Stop::kFull : Stop::kUncached;
        break;
      }
      // Without a branch, which a real tick could not predict.
      const uintptr_t saved_fp =
          LoadForeign(cfa - std::max<uintptr_t>(rule.fp_slot(), kWordSize));
      fp = rule.fp_slot() != 0 ? saved_fp : fp;
      if (rule.alt_fp_slot() != 0)
        alt_fp = LoadForeign(cfa - rule.alt_fp_slot());
      *out = ToPointer(next_pc & ~Cpu::kModeBits);
      rules_used |= rule.bits();
      rule = next_rule;
      pc = next_pc;
      sp = cfa;
    }
    return out;
  }

 private:
  // While callers have the same rule no load waits for the cache, so this costs
  // little more than a bare chase.
  TICKWALK_ALWAYS_INLINE void** ChaseFrameRecords(uintptr_t end, uintptr_t salt,
                                                  void** out,
                                                  void** const out_end) {
    const uintptr_t stamp = RuleCache::Stamp(rule, salt);
    const uintptr_t last_record = end - 2 * kWordSize;
    if (end < 2 * kWordSize) return out;
    for (;
         out != out_end && fp >= sp && fp <= last_record && fp % kWordSize == 0;
         ++out) {
      next_pc = Cpu::StripReturnAddress(LoadForeign(fp + kWordSize));
      if (!rule_cache.Holds(next_pc, stamp)) [[unlikely]]
        break;
      *out = ToPointer(next_pc & ~Cpu::kModeBits);
      pc = next_pc;
      sp = fp + 2 * kWordSize;
      fp = LoadForeign(fp);
    }
    rules_used |= rule.bits();
    return out;
  }
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_CACHED_STEPS_H_

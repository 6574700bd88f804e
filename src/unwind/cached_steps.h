// The walker's inner loop: steps for as long as rules are plain and cached and
// the stack is proved. It stops before any frame that it is unsure of.
// Signal-safe.
#ifndef TICKWALK_UNWIND_CACHED_STEPS_H_
#define TICKWALK_UNWIND_CACHED_STEPS_H_

#include <bit>
#include <cstddef>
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
  // `sp` up to `end` is readable. `note` is called at each caller. With
  // kMayChase it is not, in a run of plain frame records.
  template <bool kMayChase, typename Note>
  TICKWALK_ALWAYS_INLINE void** Run(uintptr_t end, uintptr_t salt, void** out,
                                    void** const out_end, Note note) {
    using Route = PackedRule::Route;
    constexpr PackedRule kFrameRecord =
        PackedRule::Pack(LinkedFrameRule(kWordSize)).without_trust();
    for (stop = Stop::kUnsure;; ++out) {
      uintptr_t cfa = 0;
      if (rule.route() == Route::kFromSp) [[likely]] {
        if (rule.cfa_offset() >= end - sp) break;
        cfa = sp + rule.cfa_offset();
      } else {
        if (kMayChase && rule.without_trust().bits() == kFrameRecord.bits())
          out = ChaseFrameRecords(end, salt, out, out_end);
        if (rule.route() != Route::kFromFp || fp - sp >= end - sp ||
            rule.cfa_offset() >= end - fp || fp % kWordSize != 0) {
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
      // Without a branch, which a real tick could not predict. With no slot it
      // reads the word at the cfa, which is below `end`.
      const uintptr_t fp_slot = rule.fp_slot();
      const uintptr_t keeps_fp = uintptr_t{0} - (fp_slot == 0);
      fp = (fp & keeps_fp) | (LoadForeign(cfa - fp_slot) & ~keeps_fp);
      if (rule.alt_fp_slot() != 0)
        alt_fp = LoadForeign(cfa - rule.alt_fp_slot());
      *out = ToPointer(next_pc & ~Cpu::kModeBits);
      rules_used |= rule.bits();
      rule = next_rule;
      pc = next_pc;
      sp = cfa;
      note();
    }
    return out;
  }

 private:
  struct Chase {
    void** out;
    uintptr_t record;  // The last one that it passed.
  };

  // While callers have the same rule no load waits for the cache, so this costs
  // little more than a bare chase. Out of line, it has registers enough.
  // `next` is at or above sp, and there is room for a frame.
  TICKWALK_HOT TICKWALK_NOINLINE static Chase FollowRecords(
      uintptr_t next, uintptr_t last_record, uintptr_t stamp, void** out,
      void** out_end) {
    // Rotated, an address that is misaligned is also too large.
    constexpr int kShift = std::countr_zero(kWordSize);
    uintptr_t record = 0;
    while (std::rotr(next, kShift) <= last_record >> kShift) {
      const uintptr_t caller =
          Cpu::StripReturnAddress(LoadForeign(next + kWordSize));
      if (!rule_cache.Holds(caller, stamp)) [[unlikely]]
        break;
      *out++ = ToPointer(caller);
      record = next;
      if (out == out_end) break;
      next = LoadForeign(record);
      if (next < record + 2 * kWordSize) break;
    }
    return {out, record};
  }

  TICKWALK_ALWAYS_INLINE void** ChaseFrameRecords(uintptr_t end, uintptr_t salt,
                                                  void** out, void** out_end) {
    // A frame that is written has lost its mode bits, which `pc` needs.
    if (Cpu::kModeBits != 0 || end < 2 * kWordSize || fp < sp || out == out_end)
      return out;
    const Chase chase = FollowRecords(
        fp, end - 2 * kWordSize, RuleCache::Stamp(rule, salt), out, out_end);
    if (chase.out == out) return out;
    pc = ToAddress(chase.out[-1]);
    sp = chase.record + 2 * kWordSize;
    fp = LoadForeign(chase.record);

    rules_used |= rule.bits();
    return chase.out;
  }
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_CACHED_STEPS_H_

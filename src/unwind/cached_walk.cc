#include "unwind/cached_walk.h"

#include <algorithm>
#include <span>
#include <type_traits>

#include "runtime/return_address.h"
#include "unwind/cached_steps.h"
#include "unwind/rule_finder.h"

namespace tickwalk::internal {
namespace {

TICKWALK_HOT TICKWALK_NOINLINE PackedRule LearnRule(uintptr_t pc,
                                                    bool interrupted) {
  const AddressSpace space = AddressSpace::Own();
  const Frame frame = {.pc = pc, .interrupted = interrupted};
  const IndexedModule* module =
      space.permanent_modules.Find(frame.lookup_address());
  return module != nullptr ? LearnPlainRule(space, *module, frame)
                           : PackedRule();
}

// Each step waits for its return address to come from memory, and then for that
// address's rule. The outer frames are mostly those of the last tick, so start
// loading all of both at once.
void PrefetchRecentSteps(const ThreadRecord& thread) {
  for (const auto [pc_bits, stack_line] :
       std::span(thread.recent_steps, thread.recent_count)) {
    TICKWALK_PREFETCH(
        ToPointer(thread.stack.end - 1 - stack_line * kCacheLine));
    rule_cache.Prefetch(pc_bits);
  }
}

}  // namespace

TICKWALK_HOT bool WalkByCache(const RegisterState& registers,
                              ThreadRecord& thread, void** frames, size_t limit,
                              SampleInfo& info) noexcept {
  // A RegisterState has no room for a second frame pointer, or for a mode.
  if (kHasAltFp || limit == 0 ||
      return_address_resolver.load(std::memory_order_relaxed) != nullptr)
    return false;
  const uintptr_t pc = ToAddress(registers.pc);
  const uintptr_t sp = ToAddress(registers.sp);
  const AddressRange mapped = {
      thread.mapped_from.load(std::memory_order_relaxed), thread.stack.end};
  if (!mapped.Contains(sp) || sp % kWordSize != 0) return false;

  PrefetchRecentSteps(thread);
  PackedRule first = rule_cache.FindBlock(pc, 0);
  if (!first) [[unlikely]]
    first = LearnRule(pc, /*interrupted=*/true);
  CachedSteps steps = {pc, sp, ToAddress(registers.fp), 0, first};
  frames[0] = registers.pc;
  void** out = frames + 1;
  constexpr size_t kKept = std::extent_v<decltype(thread.recent_steps)>;
  size_t waits = 0;
  const auto note = [&] {
    thread.recent_steps[waits++ % kKept] = {
        static_cast<uint16_t>(steps.pc),
        static_cast<uint16_t>((mapped.end - steps.sp) / kCacheLine)};
  };
  // Other threads can evict a rule as soon as it is learned, so limit the
  // tries.
  for (size_t tries = limit;; --tries) {
    out =
        steps.Run</*kMayChase=*/true>(mapped.end, 0, out, frames + limit, note);
    if (steps.stop != CachedSteps::Stop::kUncached) [[likely]]
      break;
    if (tries == 0 || !LearnRule(steps.next_pc, /*interrupted=*/false))
      return false;
  }
  const bool is_full = steps.stop == CachedSteps::Stop::kFull;
  if (!is_full && steps.rule.kind() != UnwindRule::Kind::kOutermost)
    return false;

  thread.recent_count = static_cast<uint16_t>(std::min(waits, kKept));
  info.frames_count = static_cast<size_t>(out - frames);
  info.end = is_full ? WalkEnd::kFrameLimit
             : PackedRule(steps.rules_used | steps.rule.bits()).is_guess()
                 ? WalkEnd::kGuessed
                 : WalkEnd::kComplete;
  return true;
}

}  // namespace tickwalk::internal

#include "unwind/quick_walk.h"

#include <algorithm>
#include <iterator>

#include "dwarf/plain_record.h"
#include "runtime/return_address.h"
#include "unwind/cached_steps.h"
#include "unwind/module_table.h"

namespace tickwalk::internal {
namespace {

// RuleFinder's answer, if a permanent module's table gives it in plain form.
TICKWALK_NOINLINE PackedRule LearnRule(uintptr_t pc, bool interrupted) {
  const uintptr_t address = pc - (interrupted ? 0 : 1);
  const IndexedModule* module = FindPermanentModule(address);
  if (module == nullptr) return PackedRule();
  if (!interrupted) TICKWALK_PREFETCH(ToPointer(address));
  const uintptr_t record = SearchFdeIndex(module->fde_index, address);
  UnwindRule rule;
  AddressRange holds_for;
  if (!ReadPlainRule(module->ReadableAround(record), record, address, &rule,
                     &holds_for))
    return PackedRule();
  const PackedRule packed = PackedRule::Pack(rule);
  if (!packed) return packed;
  if (interrupted) {
    rule_cache.InsertBlock(pc, holds_for, 0, packed);
    return packed;
  }
  MemoryView code = module->CodeView(address);
  if (pc == FiberReturnAddress() || !Cpu::FollowsCall(code, pc))
    return PackedRule();
  rule_cache.Insert(pc, 0, packed);
  return packed;
}

// Each step waits for its rule, which has left the CPU's nearer caches since
// the last tick. But the outer frames are mostly the same as then.
void PrefetchRecentRules(const ThreadRecord& thread) {
  for (size_t i = 0; i < thread.recent_count; ++i)
    rule_cache.Prefetch(thread.recent_places[i]);
}

void NoteRecentRules(ThreadRecord& thread, void* const* frames_end,
                     size_t waits) {
  const size_t count = std::min(waits, std::size(thread.recent_places));
  for (size_t i = 0; i < count; ++i)
    thread.recent_places[i] =
        RuleCache::PlaceOf(ToAddress((frames_end - count)[i]));
  thread.recent_count = static_cast<uint16_t>(count);
}

}  // namespace

bool WalkQuickly(const RegisterState& registers, ThreadRecord* thread,
                 const WalkOptions& options, void** frames, size_t limit,
                 SampleInfo& info) noexcept {
  // A second frame pointer, or a mode, is only in the native context.
  if (kHasAltFp || thread == nullptr || limit == 0 ||
      options.unwinder != Unwinder::kAuto || options.guest_only ||
      options.runtime != nullptr ||
      thread->scopes.depth.load(std::memory_order_relaxed) != 0 ||
      return_address_resolver.load(std::memory_order_relaxed) != nullptr)
    return false;
  const uintptr_t pc = ToAddress(registers.pc);
  const uintptr_t sp = ToAddress(registers.sp);
  const AddressRange mapped = {
      thread->mapped_from.load(std::memory_order_relaxed), thread->stack.end};
  if (!mapped.Contains(sp) || sp % kWordSize != 0) return false;

  PrefetchRecentRules(*thread);
  PackedRule first = rule_cache.FindBlock(pc, 0);
  if (!first) [[unlikely]]
    first = LearnRule(pc, /*interrupted=*/true);
  CachedSteps steps = {pc, sp, ToAddress(registers.fp), 0, first};
  frames[0] = registers.pc;
  void** out = frames + 1;
  // Other threads can evict what it learns, so its tries are counted.
  for (size_t tries = limit;; --tries) {
    out = steps.Run(mapped.end, 0, out, frames + limit);
    if (steps.stop != CachedSteps::Stop::kUncached) [[likely]]
      break;
    if (tries == 0 || !LearnRule(steps.next_pc, /*interrupted=*/false))
      return false;
  }
  const bool is_full = steps.stop == CachedSteps::Stop::kFull;
  if (!is_full && steps.rule.kind() != UnwindRule::Kind::kOutermost)
    return false;

  NoteRecentRules(*thread, out,
                  static_cast<size_t>(out - frames) - 1 - steps.chased);
  info = {};
  info.frames_count = static_cast<size_t>(out - frames);
  info.end = is_full ? WalkEnd::kFrameLimit
             : PackedRule(steps.rules_used | steps.rule.bits()).is_guess()
                 ? WalkEnd::kGuessed
                 : WalkEnd::kComplete;
  if (options.frame_kinds != nullptr)
    std::fill_n(options.frame_kinds, info.frames_count, FrameKind::kNative);
  return true;
}

}  // namespace tickwalk::internal

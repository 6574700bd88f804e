#include <atomic>

#include "base/guarded_call.h"
#include "base/thread_record.h"
#include "platform/thread.h"
#include "sampling/tick_sender.h"
#include "tickwalk/registration.h"
#include "unwind/libunwind_walk.h"
#include "unwind/module_table.h"
#include "unwind/rule_cache.h"

namespace tickwalk {

using namespace internal;

namespace {

bool AddOwnRecord() {
  const uintptr_t key = CurrentThreadKey();
  if (FindThreadRecord(key) != nullptr) return true;
  static constinit std::atomic<bool> had_first_thread{false};
  if (!had_first_thread.exchange(true)) {
    rule_cache.Touch();
    CallInForkedChild([] { RemoveOtherThreadRecords(CurrentThreadKey()); });
  }
  const std::optional<AddressRange> stack = CurrentStackBounds();
  return stack &&
         CallAtThreadExit([] { RemoveThreadRecord(CurrentThreadKey()); }) &&
         AddThreadRecord(key, *stack) != nullptr;
}

}  // namespace

bool RegisterThread() noexcept {
  PrepareModules();
  WarmUpLibunwind();
  const bool recorded = AddOwnRecord();
  const Status announced = GuardedCall([] {
    AnnounceRegisteredThread(CurrentThreadId());
    return Status();
  });
  return recorded && announced.ok();
}

}  // namespace tickwalk

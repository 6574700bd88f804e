#include <atomic>
#include <utility>

#include "base/guarded_call.h"
#include "platform/signal_stack.h"
#include "runtime/own_thread.h"
#include "sampling/process_sampler.h"
#include "tickwalk/registration.h"
#include "unwind/address_space.h"
#include "unwind/libunwind_walk.h"
#include "unwind/rule_cache.h"

namespace tickwalk {

using namespace internal;

bool RegisterThread() noexcept {
  const CancellationDisabled no_cancellation;
  if (wants_rule_cache_touched.exchange(false)) rule_cache.Touch();
  PrepareModules();
  WarmUpLibunwind();
  ThreadRecord* record = OwnThreadRecord();
  if (record != nullptr && record->at_exit == nullptr) {
    record->signal_stack = AttachSignalStack();
    record->at_exit = [](ThreadRecord& ending) {
      AnnounceThreadEnd(CurrentThreadId());
      DetachSignalStack(std::exchange(ending.signal_stack, {}));
    };
  }
  const Status announced = GuardedCall([] {
    AnnounceThreadStart(CurrentThreadId());
    return Status();
  });
  return record != nullptr && announced.ok();
}

}  // namespace tickwalk

#include <atomic>

#include "base/guarded_call.h"
#include "runtime/own_thread.h"
#include "sampling/process_sampler.h"
#include "tickwalk/registration.h"
#include "unwind/libunwind_walk.h"
#include "unwind/module_table.h"
#include "unwind/rule_cache.h"

namespace tickwalk {

using namespace internal;

bool RegisterThread() noexcept {
  static constinit std::atomic<bool> had_first_thread{false};
  if (!had_first_thread.exchange(true)) rule_cache.Touch();
  PrepareModules();
  WarmUpLibunwind();
  const bool recorded = OwnThreadRecord() != nullptr;
  const Status announced = GuardedCall([] {
    AnnounceThreadStart(CurrentThreadId());
    return Status();
  });
  return recorded && announced.ok();
}

}  // namespace tickwalk

#include "sampling/helper_threads.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

#include "platform/fork_local.h"
#include "platform/thread.h"
#include "platform/thread_list.h"
#include "sampling/heap_sampler.h"

namespace tickwalk::internal {
namespace {

struct Helper {
  ThreadId id = 0;  // Until the thread has set it.
  std::optional<TimePoint> ended_at;
};

struct Helpers {
  // A thread is still listed for a moment after its body has ended. Much later,
  // its id may be another's.
  void ForgetLongEnded() {
    all.remove_if([](const Helper& helper) {
      return helper.ended_at &&
             Clock::now() - *helper.ended_at > std::chrono::seconds(1);
    });
  }

  // Without this wait, a sampler could find a thread before it is known to be a
  // helper.
  std::unique_lock<std::mutex> LockOnceAllHaveIds() {
    std::unique_lock lock(mutex);
    has_new_id.wait(lock, [this] {
      return std::ranges::find(all, ThreadId{0}, &Helper::id) == all.end();
    });
    return lock;
  }

  std::mutex mutex;  // No other lock is taken while it is held.
  std::condition_variable has_new_id;
  std::list<Helper> all;
  Nanos time_of_ended{};
};
constinit Immortal<ForkLocal<Helpers>> known_helpers;

}  // namespace

std::thread StartUnsampledThread(const char* name, std::function<void()> body) {
  Helpers& helpers = known_helpers.value.Get();
  const std::lock_guard lock(helpers.mutex);
  helpers.ForgetLongEnded();
  std::list<Helper> added(1);
  const auto run = [&helpers, &helper = added.front(), body = std::move(body)] {
    const HeapIgnored not_the_hosts;
    std::unique_lock own_lock(helpers.mutex);
    helper.id = CurrentThreadId();
    own_lock.unlock();
    helpers.has_new_id.notify_all();
    body();
    own_lock.lock();
    helpers.time_of_ended += ThreadCpuTime(helper.id).value_or(Nanos());
    helper.ended_at = Clock::now();
  };
  std::thread thread =
      name != nullptr ? StartHelperThread(name, run) : StartCallbackThread(run);
  helpers.all.splice(helpers.all.end(), added);
  return thread;
}

bool IsUnsampledThread(ThreadId thread) {
  if (known_helpers.value.Peek() == nullptr) return false;
  Helpers& helpers = known_helpers.value.Get();
  const std::unique_lock lock = helpers.LockOnceAllHaveIds();
  helpers.ForgetLongEnded();
  return std::ranges::find(helpers.all, thread, &Helper::id) !=
         helpers.all.end();
}

Nanos HostCpuTime() {
  Helpers& helpers = known_helpers.value.Get();
  const std::unique_lock lock = helpers.LockOnceAllHaveIds();
  Nanos own = helpers.time_of_ended;
  for (const Helper& helper : helpers.all) {
    if (!helper.ended_at) own += ThreadCpuTime(helper.id).value_or(Nanos());
  }
  return ProcessCpuTime() - own;
}

}  // namespace tickwalk::internal

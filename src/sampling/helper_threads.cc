#include "sampling/helper_threads.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <optional>

#include "platform/fork_local.h"
#include "platform/thread.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

struct Helper {
  std::atomic<uintptr_t> id{0};  // The thread sets it, without the lock.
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

  std::mutex mutex;  // No other lock is taken while it is held.
  std::list<Helper> all;
  Nanos time_of_ended{};
};
constinit Immortal<ForkLocal<Helpers>> known_helpers;

}  // namespace

std::thread StartUnsampledThread(const char* name, std::function<void()> body) {
  Helpers& helpers = known_helpers.value.Get();
  // Held until the new thread's id is known, so that no sampler gets there
  // first.
  const std::lock_guard lock(helpers.mutex);
  helpers.ForgetLongEnded();
  std::list<Helper> added(1);
  Helper& helper = added.front();
  const auto run = [&helpers, &helper, body = std::move(body)] {
    helper.id.store(static_cast<uintptr_t>(CurrentThreadId()));
    body();
    const std::lock_guard end_lock(helpers.mutex);
    helpers.time_of_ended += ThreadCpuTime(CurrentThreadId()).value_or(Nanos());
    helper.ended_at = Clock::now();
  };
  std::thread thread =
      name != nullptr ? StartHelperThread(name, run) : StartCallbackThread(run);
  while (helper.id.load() == 0) std::this_thread::yield();
  helpers.all.splice(helpers.all.end(), added);
  return thread;
}

bool IsUnsampledThread(ThreadId thread) {
  Helpers& helpers = known_helpers.value.Get();
  const std::lock_guard lock(helpers.mutex);
  helpers.ForgetLongEnded();
  return std::ranges::any_of(helpers.all, [thread](const Helper& helper) {
    return helper.id.load() == thread;
  });
}

Nanos HostCpuTime() {
  Helpers& helpers = known_helpers.value.Get();
  const std::lock_guard lock(helpers.mutex);
  Nanos own = helpers.time_of_ended;
  for (const Helper& helper : helpers.all) {
    if (!helper.ended_at)
      own += ThreadCpuTime(helper.id.load()).value_or(Nanos());
  }
  return ProcessCpuTime() - own;
}

}  // namespace tickwalk::internal

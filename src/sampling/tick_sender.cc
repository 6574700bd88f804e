#include "sampling/tick_sender.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "base/guarded_call.h"
#include "base/node_table.h"
#include "platform/deadline_timer.h"
#include "platform/fork_local.h"
#include "sampling/helper_threads.h"

namespace tickwalk::internal {
namespace {

class Sender {
 public:
  void Add(TickClient* client, Nanos interval) {
    const std::lock_guard control(control_mutex_);
    const std::lock_guard lock(schedule_mutex_);
    schedule_.reserve(schedule_.size() + 1);
    if (!thread_.joinable())
      thread_ = StartUnsampledThread("tickwalk-sender", [this] { Run(); });
    // From here on, callers can rely on SenderThreadId.
    while (thread_id_.load() == 0) std::this_thread::yield();
    schedule_.push_back({client, interval, Clock::now() + interval});
    timer_.Wake();
  }

  void Remove(TickClient* client) {
    const std::lock_guard control(control_mutex_);
    std::unique_lock lock(schedule_mutex_);
    std::erase_if(schedule_, [client](const Entry& entry) {
      return entry.client == client;
    });
    const bool was_last = schedule_.empty();
    lock.unlock();
    if (was_last) {
      timer_.Wake();
      thread_.join();
    }
  }

  ThreadId thread_id() const { return thread_id_.load(); }

 private:
  struct Entry {
    TickClient* client;
    Nanos interval;
    TimePoint deadline;
  };

  void Run() {
    constexpr auto kRefreshInterval = std::chrono::milliseconds(10);
    thread_id_.store(static_cast<uintptr_t>(CurrentThreadId()));
    TimePoint next_refresh;
    for (;;) {
      // This waits for the loader's lock, so do not hold the schedule's.
      if (const TimePoint now = Clock::now(); now >= next_refresh) {
        RefreshModules();
        next_refresh = now + kRefreshInterval;
      }
      std::unique_lock lock(schedule_mutex_);
      if (schedule_.empty()) break;
      const TimePoint deadline = ServeDeadlines();
      lock.unlock();
      timer_.SleepUntil(deadline);
    }
    thread_id_.store(0);
  }

  // Returns the next deadline.
  TimePoint ServeDeadlines() {
    const TimePoint now = Clock::now();
    TimePoint next = TimePoint::max();
    for (Entry& entry : schedule_) {
      if (entry.deadline <= now) {
        // Without memory this round is skipped. The next one charges its time.
        static_cast<void>(GuardedCall([&] {
          entry.client->OnDeadline();
          return Status();
        }));
        entry.deadline +=
            ((Clock::now() - entry.deadline) / entry.interval + 1) *
            entry.interval;
        if (const std::optional<Nanos> pause = entry.client->NextPause())
          entry.deadline = now + *pause;
      }
      next = std::min(next, entry.deadline);
    }
    return next;
  }

  std::mutex control_mutex_;  // Held through a start or a stop. Taken first.
  std::thread thread_;
  std::mutex schedule_mutex_;  // Held while a client is called.
  std::vector<Entry> schedule_;
  DeadlineTimer timer_;
  AtomicWord thread_id_{0};
};

constinit Immortal<ForkLocal<Sender>> senders;

}  // namespace

void StartTicks(TickClient* client, Nanos interval) {
  senders.value.Get().Add(client, interval);
}

void StopTicks(TickClient* client) noexcept {
  senders.value.Peek()->Remove(client);
}

ThreadId SenderThreadId() noexcept {
  const Sender* sender = senders.value.Peek();
  return sender != nullptr ? sender->thread_id() : 0;
}

}  // namespace tickwalk::internal

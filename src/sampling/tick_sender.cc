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
#include "sampling/tick_signal.h"

namespace tickwalk::internal {
namespace {

class Sender {
 public:
  Status Add(TickClient* client, Nanos interval, int signal) {
    const std::lock_guard control(control_mutex_);
    Status status = GuardedCall([&] {
      const std::lock_guard lock(schedule_mutex_);
      schedule_.reserve(schedule_.size() + 1);
      if (!thread_.joinable())
        thread_ = StartHelperThread("tickwalk-sender", [this] { Run(); });
      schedule_.push_back({client, interval, signal, Clock::now() + interval});
      return Status();
    });
    if (status.ok()) timer_.Wake();
    return status;
  }

  void Remove(TickClient* client) {
    const std::lock_guard control(control_mutex_);
    std::unique_lock lock(schedule_mutex_);
    const auto entry = std::find_if(
        schedule_.begin(), schedule_.end(),
        [client](const Entry& other) { return other.client == client; });
    const int signal = entry->signal;
    schedule_.erase(entry);
    const bool was_last = schedule_.empty();
    lock.unlock();
    ReleaseTickSignal(signal, client->CloseSlots());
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
    int signal;
    TimePoint deadline;
  };

  void Run() {
    constexpr auto kRefreshInterval = std::chrono::milliseconds(10);
    thread_id_.store(static_cast<uintptr_t>(CurrentThreadId()));
    TimePoint next_refresh;
    for (;;) {
      // Not under the lock, as it waits for the loader's.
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

  // Returns the next one.
  TimePoint ServeDeadlines() {
    const TimePoint now = Clock::now();
    TimePoint next = TimePoint::max();
    for (Entry& entry : schedule_) {
      if (entry.deadline <= now) {
        // Without memory this round is lost, and the next one makes up for it.
        static_cast<void>(GuardedCall([&] {
          entry.client->OnDeadline();
          return Status();
        }));
        entry.deadline +=
            ((Clock::now() - entry.deadline) / entry.interval + 1) *
            entry.interval;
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

Status StartTicks(TickClient* client, Nanos interval, int signal) {
  Status status = GuardedCall([signal] { return AcquireTickSignal(signal); });
  if (!status.ok()) {
    client->CloseSlots();
    return status;
  }
  status = GuardedCall(
      [&] { return senders.value.Get().Add(client, interval, signal); });
  if (!status.ok()) ReleaseTickSignal(signal, client->CloseSlots());
  return status;
}

void StopTicks(TickClient* client) noexcept {
  senders.value.Peek()->Remove(client);
}

ThreadId SenderThreadId() noexcept {
  const Sender* sender = senders.value.Peek();
  return sender != nullptr ? sender->thread_id() : 0;
}

}  // namespace tickwalk::internal

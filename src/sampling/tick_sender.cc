#include "sampling/tick_sender.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "base/guarded_call.h"
#include "platform/deadline_timer.h"
#include "platform/dynamic_library.h"
#include "platform/fork_local.h"
#include "platform/interrupt.h"
#include "sampling/tick_slot.h"
#include "unwind/module_table.h"

namespace tickwalk::internal {
namespace {

class Sender {
 public:
  Status Add(TickClient* client, Nanos interval, int signal) {
    const std::lock_guard control(control_mutex_);
    if (Status status = EnableInterrupts(signal, TickSlot::Deliver);
        !status.ok()) {
      client->CloseSlots();
      return status;
    }
    Status status = GuardedCall([&] {
      const std::lock_guard lock(schedule_mutex_);
      schedule_.reserve(schedule_.size() + 1);
      if (!thread_.joinable())
        thread_ = StartHelperThread("tickwalk-sender", [this] { Run(); });
      schedule_.push_back({client, interval, signal, Clock::now() + interval});
      return Status();
    });
    status.ok() ? timer_.Wake()
                : DisableInterrupts(signal, client->CloseSlots());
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
    DisableInterrupts(signal, client->CloseSlots());
    if (was_last) {
      timer_.Wake();
      thread_.join();
    }
  }

  void Announce(ThreadId thread) {
    const std::lock_guard lock(schedule_mutex_);
    for (const Entry& entry : schedule_)
      entry.client->OnThreadRegistered(thread);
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

// Never destroyed: the thread may outlive the host's static objects.
union Immortal {
  constexpr Immortal() : sender() {}
  ~Immortal() {}  // NOLINT(modernize-use-equals-default): that would delete it.
  ForkLocal<Sender> sender;
};
constinit Immortal immortal;

}  // namespace

Status StartTicks(TickClient* client, Nanos interval, int signal) {
  // These wait for the loader, whose caller may be starting a sampler too.
  PrepareModules();
  PinOwnModule();
  static constinit std::atomic<bool> resets_after_fork{false};
  if (!resets_after_fork.exchange(true)) {
    CallInForkedChild([] {
      TickSlot::AbandonAll();
      ResetInterrupts();
    });
  }
  try {
    return immortal.sender.Get().Add(client, interval, signal);
  } catch (...) {
    client->CloseSlots();
    throw;
  }
}

void StopTicks(TickClient* client) noexcept {
  immortal.sender.Peek()->Remove(client);
}

void AnnounceRegisteredThread(ThreadId thread) {
  if (Sender* sender = immortal.sender.Peek()) sender->Announce(thread);
}

ThreadId SenderThreadId() noexcept {
  const Sender* sender = immortal.sender.Peek();
  return sender != nullptr ? sender->thread_id() : 0;
}

}  // namespace tickwalk::internal

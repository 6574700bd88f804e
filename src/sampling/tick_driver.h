// A tick source is one file in sampling/sources that defines a TickDriver, and
// one line in sampling/sources/list.inc.
#ifndef TICKWALK_SAMPLING_TICK_DRIVER_H_
#define TICKWALK_SAMPLING_TICK_DRIVER_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "platform/perf_events.h"
#include "sampling/sample_record.h"
#include "sampling/tick_slot.h"

namespace tickwalk::internal {

// Makes one thread's ticks, and weighs them. Destroying it stops them.
class SampledThread {
 public:
  struct Setup {
    ThreadId id;
    const SamplingPlan& plan;  // These two outlive the thread.
    const SampleBuffer& buffer;
    // A random part of a period, by which the first tick comes early. Threads
    // shorter than a period then get their share of ticks.
    Nanos phase;
    // The thread began after sampling did, so all its time so far counts.
    bool is_new;
    // It has only just begun, and the reader will attach its ticks at once.
    bool is_welcomed = false;
  };
  // The handler must be shut out before any part of the object is destroyed.
  struct Deleter {
    void operator()(SampledThread* thread) const {
      thread->CloseSlot();
      delete thread;
    }
  };
  using Handle = std::unique_ptr<SampledThread, Deleter>;

  explicit SampledThread(const Setup& setup);
  virtual ~SampledThread() = default;

  // False if the thread is gone or the system refuses.
  virtual bool Start() = 0;
  // The CPU time that it had used before the profile began. The agent's begins
  // with the process.
  Nanos unwatched_time() const { return unwatched_time_; }
  bool has_started() const { return slot_ != nullptr; }
  // For a polled source: the sender calls it once a period, or less often while
  // the thread is idle.
  virtual void Poll() {}
  virtual bool is_idle() const { return true; }
  // Whether the thread has ended, so that one with the same id is another.
  virtual bool HasEnded() const { return false; }
  // Returns whether a tick was sent and never taken.
  bool CloseSlot() noexcept {
    return slot_ != nullptr && std::exchange(slot_, nullptr)->Close();
  }

  // Time that the thread spent preempted. Nothing shows where, so it goes to
  // the stack of its next tick. Both are thread-safe and signal-safe.
  void OweRunnableTime(Nanos time) noexcept {
    owed_microseconds_.fetch_add(static_cast<uintptr_t>(time.count() / 1000),
                                 std::memory_order_relaxed);
  }
  Nanos TakeOwedTime(Nanos least) noexcept {
    const auto as_time = [](uintptr_t count) {
      return Nanos(static_cast<int64_t>(count) * 1000);
    };
    return as_time(owed_microseconds_.load(std::memory_order_relaxed)) >= least
               ? as_time(
                     owed_microseconds_.exchange(0, std::memory_order_relaxed))
               : Nanos();
  }

 protected:
  // Runs in the handler once OpenSlot has been called. Unset if the tick is
  // somebody else's. A weight of zero makes no sample.
  virtual std::optional<Charge> Weigh(const Interruption& tick,
                                      uintptr_t periods) noexcept = 0;
  void OpenSlot();

  const ThreadId id_;
  const SamplingPlan& plan_;
  const SampleBuffer& buffer_;
  TickSlot* slot_ = nullptr;

 private:
  void TakeSample(const Interruption& tick, Charge charge) noexcept;
  void TakeSampleWithGuest(const Interruption& tick, Charge charge) noexcept;

  const Nanos unwatched_time_;
  // Asking in each tick would take a system call, so the reader does that.
  const ShortName name_;
  AtomicWord owed_microseconds_{0};
  // The handler's own: until when it takes no sample, and what that leaves for
  // the next.
  TimePoint rest_end_;
  Nanos last_read_{};
  Nanos carried_weight_{};
};

// The part of a source that the buffer's reader runs, from outside the sampled
// threads. One thread opens, polls and destroys it.
class TickAttacher {
 public:
  virtual ~TickAttacher() = default;
  // Any one thread may call these two in its place. They act at the next poll.
  virtual void NoteRequest(const TickedThread& thread,
                           Nanos early_interval) = 0;
  virtual void NoteSample(const TickedThread& thread) = 0;
  virtual void Forget(uint64_t process) = 0;
  // Returns when to call it again at the latest.
  virtual TimePoint Poll() = 0;
  // Whether it has ever given ticks to a thread.
  virtual bool has_attached() const = 0;
};

struct TickDriver {
  const char* name;  // For `record --source`.
  bool is_polled;
  // Says why, if this process cannot sample by the plan with this source.
  Status (*check)(const SamplingPlan& plan);
  SampledThread* (*make_thread)(const SampledThread::Setup& setup);
  // For the profile's heading.
  std::string (*describe)(const SamplingPlan& plan, bool has_attached,
                          std::vector<std::string>* warnings);
  // Null for most sources. It may succeed and give no attacher.
  Status (*open_attacher)(const SamplingPlan& plan, const SampleBuffer& buffer,
                          bool is_in_host,
                          std::unique_ptr<TickAttacher>* attacher);
};

#define TICKWALK_SOURCE(driver) extern const TickDriver driver;
#include "sampling/sources/list.inc"
#undef TICKWALK_SOURCE

// In the order of TickSource, after kAuto.
TICKWALK_CORE_PRIVATE std::span<const TickDriver* const> TickDrivers() noexcept;
inline const TickDriver& DriverOf(TickSource source) {
  return *TickDrivers()[static_cast<size_t>(source) - 1];
}

// Checks the source that the user chose, or chooses the best that works here.
// If none does, the plan is left with the last that was tried.
TICKWALK_CORE_PRIVATE Status SettleSource(SamplingPlan* plan);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_TICK_DRIVER_H_

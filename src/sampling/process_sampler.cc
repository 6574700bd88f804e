#include "sampling/process_sampler.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/guarded_call.h"
#include "platform/fork_local.h"
#include "platform/interrupt.h"
#include "platform/thread_list.h"
#include "platform/thread_timer.h"
#include "platform/thread_wait.h"
#include "sampling/helper_threads.h"
#include "sampling/own_thread_view.h"
#include "sampling/ration.h"
#include "sampling/sample_record.h"
#include "sampling/span_listeners.h"
#include "sampling/tick_driver.h"
#include "sampling/tick_sender.h"
#include "sampling/tick_signal.h"
#include "sampling/wait_watcher.h"

namespace tickwalk::internal {
namespace {

class ThreadSet;

struct RunningSamplers {
  std::mutex mutex;  // Taken before any sampler's own.
  std::vector<ThreadSet*> all;
};
constinit Immortal<ForkLocal<RunningSamplers>> running;

class ThreadSet final : public ProcessSampler, private TickClient {
 public:
  ThreadSet(const SamplingPlan& plan, const SampleBuffer& buffer)
      : plan_(plan), buffer_(buffer) {
    plan_.signal = ResolveQuietSignal(plan.signal);
    plan_.process = static_cast<uint32_t>(CurrentProcessId());
  }
  ~ThreadSet() override { StopAll(); }

  Status Start() {
    if (Status status = AcquireTickSignal(plan_.signal); !status.ok())
      return status;
    has_signal_ = true;
    if (Status status = SettleSource(&plan_); !status.ok()) return status;
    spans_.emplace(plan_, buffer_);
    max_timed_threads_ = TimerBudget() / (plan_.interrupts_waits() ? 2 : 1);
    // To collect a signal, a host has to block it in all its threads. The agent
    // unblocks it instead.
    host_collects_signals_ =
        !plan_.is_of_agent() && IsBlockedHere(plan_.signal);
    {
      RunningSamplers& samplers = running.value.Get();
      const std::lock_guard lock(samplers.mutex);
      samplers.all.push_back(this);
    }
    Listing listing;
    if (Status status = MatchListedThreads(&listing);
        !status.ok() || !(is_polled() || plan_.watches_waits()))
      return status;
    StartTicks(this, plan_.period);
    has_sender_ = true;
    return {};
  }

  void Stop() noexcept override { StopAll(); }
  const SamplingPlan& plan() const override { return plan_; }

  void ChargeWaits() noexcept override {
    // The agent calls this from exit, which a handler may call with the lock
    // held.
    constexpr int kTries = 200;
    for (int i = 0; i < kTries && plan_.watches_waits(); ++i) {
      if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
        return watcher_.ChargeWaits();
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  }

  void PollWaits() override {
    const std::lock_guard lock(mutex_);
    watcher_.PollAll();
  }

  bool IsTicking(ThreadId id) override {
    const std::lock_guard lock(mutex_);
    const auto known = threads_.find(id);
    return known != threads_.end() && known->second->has_started();
  }

  bool HasLostSignal() const override {
    return has_signal_ && !ReceivesInterrupts(plan_.signal);
  }

  bool MoveToFreeSignal() override {
    StopAll();
    plan_.signal = ResolveQuietSignal(0);
    const bool is_running =
        GuardedCall([this] { return Start(); }).ok() && !HasLostSignal();
    if (!is_running) StopAll();
    return is_running;
  }

  Listing FindThreads() override {
    Listing listing;
    // If it fails now it may work next time; the report shows what was missed.
    if (has_signal_) static_cast<void>(MatchListedThreads(&listing));
    return listing;
  }

  void Welcome(ThreadId id) override {
    if (!IsUnsampledThread(id)) Enrol(id, Nanos(), /*is_announced=*/true);
  }

  // If the thread is new, it is at most `max_age` old. Returns whether it was
  // unknown.
  bool Enrol(ThreadId id, Nanos max_age, bool is_announced) {
    const std::lock_guard lock(mutex_);
    bool is_new = has_listed_;
    if (const auto known = threads_.find(id); known != threads_.end()) {
      const SampledThread& old = *known->second;
      is_new &= old.has_started();
      if (old.has_started() ? !old.HasEnded() : !MayTick(id)) return false;
      watcher_.Forget(id);
      threads_.erase(known);
    }
    const bool is_own = id == CurrentThreadId();
    if (!is_own && std::count(retired_.begin(), retired_.end(), id) != 0)
      return false;
    // Evenly spread phases give short threads their share with the least noise.
    constexpr uint32_t kGoldenStep = 0x9e3779b9;
    const bool is_welcomed = is_new && is_announced && TakeWelcome(id);
    const uint32_t fraction = phases_[is_welcomed ? 1 : 0] += kGoldenStep;
    const Nanos phase(plan_.period.count() * fraction >> 32);
    const SampledThread::Setup setup = {id,    plan_,  buffer_,
                                        phase, is_new, is_welcomed};
    SampledThread::Handle thread(DriverOf(plan_.source).make_thread(setup));
    // One that gets no ticks yet is kept, for its waits and for another try.
    const bool is_ticking = MayTick(id) && thread->Start();
    if (!is_ticking && !ThreadExists(id)) return true;
    SampledThread& ticks =
        *threads_.emplace(id, std::move(thread)).first->second;
    if (is_welcomed && is_own) plan_.wake_reader(plan_.wake_argument);
    if (!plan_.watches_waits()) return true;
    std::optional<Nanos> age;
    if (setup.is_new) age = is_own ? Nanos() : std::min(ThreadAge(id), max_age);
    watcher_.Watch(id, plan_.period, age, ViewOwnThread(setup, ticks));
    return true;
  }

  void Drop(ThreadId id) {
    const std::lock_guard lock(mutex_);
    watcher_.Forget(id);
    threads_.erase(id);
  }

  // The thread is about to end, and may have been renamed since its last tick.
  void Retire(ThreadId id) {
    Nanos unwatched{};
    {
      const std::lock_guard lock(mutex_);
      if (const auto known = threads_.find(id); known != threads_.end())
        unwatched = known->second->unwatched_time();
      constexpr size_t kMaxRetired = 128;
      if (retired_.size() == kMaxRetired) retired_.erase(retired_.begin());
      // Without memory the thread may be counted twice.
      ValueOrEmpty([&] { return retired_.emplace_back(id); });
    }
    Drop(id);
    WriteThreadRecord(buffer_, plan_, /*is_ending=*/true, CurrentThreadName(),
                      unwatched);
  }

 private:
  // Threads that have not run for a while take turns, this many a round.
  static constexpr size_t kIdlePollsPerRound = 32;

  bool is_polled() const { return DriverOf(plan_.source).is_polled; }

  bool TakeWelcome(ThreadId id) {
    return plan_.wake_reader != nullptr && buffer_.welcomes_threads() &&
           ThreadCpuTime(id).value_or(Nanos::max()) <= plan_.period &&
           welcomes_.Take(Clock::now());
  }

  bool MayTick(ThreadId id) const {
    if (is_polled()) return true;
    const auto position = threads_.find(id);
    const size_t others =
        threads_.size() - (position != threads_.end() ? 1 : 0);
    return others < max_timed_threads_ &&
           !(host_collects_signals_ && WouldCollectTick(id));
  }

  // A blocked tick would be handed to the host's sigwait or signalfd. During
  // sigwait the mask shows those signals as open, and it still does while the
  // woken thread waits for a CPU. So a thread must be seen to run.
  bool WouldCollectTick(ThreadId id) const {
    const std::optional<Nanos> cpu_time = ThreadCpuTime(id);
    for (int look = 0; look < 2; ++look) {
      if (QueryThreadActivity(id, plan_.signal).blocks_signal) return true;
      if (const ThreadWait wait = QueryThreadWait(id, /*is_hidden=*/false);
          wait.is_waiting)
        return SystemCallName(wait.system_call)
                   .starts_with("rt_sigtimedwait") ||
               ThreadCpuTime(id) != cpu_time;
      if (look == 0)
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return ThreadCpuTime(id) == cpu_time;
  }

  void StopAll() noexcept {
    if (!has_signal_) return;
    const CancellationDisabled no_cancellation;
    if (RunningSamplers* samplers = running.value.Peek()) {
      const std::lock_guard lock(samplers->mutex);
      std::erase(samplers->all, this);
    }
    spans_.reset();
    if (std::exchange(has_sender_, false)) StopTicks(this);
    ReleaseTickSignal(plan_.signal, CloseThreads());
    has_signal_ = false;
  }

  Status MatchListedThreads(Listing* result) {
    const std::lock_guard listing(listing_mutex_);
    const TimePoint last_listing = std::exchange(listed_at_, Clock::now());
    std::vector<ThreadId>& listed = result->threads;
    if (Status status = ListThreads(&listed); !status.ok()) return status;
    std::erase_if(listed, IsUnsampledThread);
    std::sort(listed.begin(), listed.end());
    // The newest first, since those may be short.
    for (auto id = listed.rbegin(); id != listed.rend(); ++id)
      result->has_unknown |=
          Enrol(*id, Clock::now() - last_listing, /*is_announced=*/false);
    const std::lock_guard lock(mutex_);
    has_listed_ = true;
    // A thread that is not in the list may have registered after it was made.
    result->has_ended =
        std::erase_if(threads_, [&](const auto& entry) {
          const bool is_gone =
              !std::binary_search(listed.begin(), listed.end(), entry.first) &&
              !ThreadExists(entry.first);
          if (is_gone) watcher_.Forget(entry.first);
          return is_gone;
        }) != 0;
    std::erase_if(retired_, [](ThreadId id) { return !ThreadExists(id); });
    watcher_.NoteAllAlive(listed_at_);
    return {};
  }

  void OnDeadline() override {
    if (plan_.watches_waits()) WatchWaits();
    if (is_polled()) SendTicks();
    // A Profiler leaves its threads out of the process's count instead.
    if (plan_.is_of_agent()) CountSendersTime();
  }
  std::optional<Nanos> NextPause() override {
    return is_polled() ? std::nullopt : std::optional(pause_);
  }

  void CountSendersTime() {
    const auto used =
        std::chrono::floor<std::chrono::microseconds>(OwnCpuTime());
    const auto before = std::exchange(sender_time_, used);
    if (used > before && buffer_.state() == SampleBuffer::State::kOpen)
      buffer_.CountOwnTime(used - before);
  }

  void WatchWaits() {
    const TimePoint start = Clock::now();
    pause_ = std::chrono::seconds(1);
    if (buffer_.state() == SampleBuffer::State::kClosed) return;
    pause_ = plan_.period;
    // A thread may end soon, so look at once for new ones.
    const size_t count = CountThreads();
    const bool has_same_threads = count == thread_count_;
    if (!has_same_threads && start >= next_match_) {
      thread_count_ = count;
      Listing listing;
      static_cast<void>(MatchListedThreads(&listing));
      next_match_ =
          start + static_cast<int64_t>(count) * std::chrono::microseconds(250);
    }
    const std::lock_guard lock(mutex_);
    if (has_same_threads) watcher_.NoteAllAlive(start);
    if (start >= next_round_) pause_ = watcher_.PollRound(plan_.period);
    // A polled source calls once a period, whatever the pause.
    if (is_polled() && start >= next_round_) next_round_ = start + pause_;
  }

  void SendTicks() {
    const std::lock_guard lock(mutex_);
    size_t idle_count = 0;
    for (const auto& [id, thread] : threads_) {
      const bool waits =
          thread->is_idle() && idle_count++ / kIdlePollsPerRound != idle_turn_;
      if (!waits && thread->has_started()) thread->Poll();
    }
    if (++idle_turn_ * kIdlePollsPerRound >= idle_count) idle_turn_ = 0;
  }

  // Returns whether a tick may still be waiting for some thread.
  bool CloseThreads() noexcept {
    const std::lock_guard lock(mutex_);
    bool undelivered = !is_polled() && !threads_.empty();
    for (const auto& [id, thread] : threads_)
      undelivered |= thread->CloseSlot();
    watcher_.ForgetAll();
    threads_.clear();
    has_listed_ = false;
    return undelivered;
  }

  SamplingPlan plan_;  // Fixed before any thread is enrolled.
  const SampleBuffer buffer_;
  size_t max_timed_threads_ = 0;
  bool host_collects_signals_ = false;

  // Only the sampler's owner uses these.
  bool has_signal_ = false;
  bool has_sender_ = false;
  std::optional<SpanListener> spans_;

  // Only the sender uses these.
  Nanos pause_{};
  TimePoint next_round_;
  TimePoint next_match_;
  size_t thread_count_ = 0;
  std::chrono::microseconds sender_time_{};

  // The owner and the sender both list threads. Taken before `mutex_`.
  std::mutex listing_mutex_;
  TimePoint listed_at_;

  // Shared with the sender, and with threads that start and end.
  std::mutex mutex_;
  std::map<ThreadId, SampledThread::Handle> threads_;
  // A thread is still listed for a moment after it retires. If it were taken
  // for a new one, all its time would count twice.
  std::vector<ThreadId> retired_;
  WaitWatcher watcher_;
  bool has_listed_ = false;
  size_t idle_turn_ = 0;
  // Of the last thread without a welcome, and with one, in 2^32nds of a period.
  uint32_t phases_[2] = {SeedFromClock() << 8, SeedFromClock() << 8};
  Ration welcomes_{plan_.welcome_interval};
};

void Announce(void (ThreadSet::*event)(ThreadId), ThreadId thread) {
  RunningSamplers* samplers = running.value.Peek();
  if (samplers == nullptr) return;
  const std::lock_guard lock(samplers->mutex);
  for (ThreadSet* sampler : samplers->all) (sampler->*event)(thread);
}

}  // namespace

Status StartProcessSampler(const SamplingPlan& plan, const SampleBuffer& buffer,
                           std::unique_ptr<ProcessSampler>* sampler) {
  if (Status status = PrepareUnwinder(plan.unwinder); !status.ok())
    return status;
  RegisterThread();
  if (plan.watches_waits()) FindOwnLockFunctions();
  auto started = std::make_unique<ThreadSet>(plan, buffer);
  Status status = started->Start();
  if (status.ok()) *sampler = std::move(started);
  return status;
}

void AnnounceThreadStart(ThreadId thread) {
  Announce(&ThreadSet::Welcome, thread);
}
void AnnounceThreadEnd(ThreadId thread) {
  Announce(&ThreadSet::Retire, thread);
}

}  // namespace tickwalk::internal

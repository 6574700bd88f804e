#include "sampling/process_sampler.h"

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>
#include <random>
#include <system_error>
#include <vector>

#include "platform/fork_local.h"
#include "platform/interrupt.h"
#include "platform/thread_list.h"
#include "platform/thread_timer.h"
#include "sampling/sampled_thread.h"
#include "sampling/tick_sender.h"
#include "sampling/tick_signal.h"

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
    if (Status status = SettleSource(); !status.ok()) return status;
    {
      RunningSamplers& samplers = running.value.Get();
      const std::lock_guard lock(samplers.mutex);
      samplers.all.push_back(this);
    }
    if (Status status = MatchListedThreads(); !status.ok() || !is_polled())
      return status;
    Status status = StartTicks(this, plan_.period, plan_.signal);
    has_sender_ = status.ok();
    return status;
  }

  void Stop() noexcept override { StopAll(); }
  const SamplingPlan& plan() const override { return plan_; }

  void FindThreads() override {
    if (collector_ == 0) Drop(collector_ = CurrentThreadId());
    const TimePoint start = Clock::now();
    if (!has_signal_ || start < next_listing_) return;
    const Nanos cpu_before = ThreadCpuTime(collector_).value_or(Nanos());
    // If it fails now it may work next time; the report shows what was missed.
    static_cast<void>(MatchListedThreads());
    // Listing many threads is slow, so keep it to 0.25% of a CPU.
    const Nanos cost = ThreadCpuTime(collector_).value_or(Nanos()) - cpu_before;
    next_listing_ =
        start + std::min<Nanos>(400 * cost, std::chrono::seconds(2));
  }

  Nanos HostCpuTime() override {
    if (has_signal_) NoteHelperTime();
    return ProcessCpuTime() - sender_time_ - collector_time_;
  }

  void Enrol(ThreadId id) {
    const std::lock_guard lock(mutex_);
    if (threads_.contains(id)) return;
    const Nanos phase(std::uniform_int_distribution<int64_t>(
        0, plan_.period.count() - 1)(random_));
    if (std::unique_ptr<SampledThread> thread =
            (is_polled() ? StartPolling : StartTimer)(
                {id, plan_, buffer_, phase, has_listed_}))
      threads_.emplace(id, std::move(thread));
  }

  void Drop(ThreadId id) {
    const std::lock_guard lock(mutex_);
    threads_.erase(id);
  }

 private:
  // Threads that have not run for a while take turns, this many a round.
  static constexpr size_t kIdlePollsPerRound = 32;

  bool is_polled() const { return plan_.source == TickSource::kSignal; }

  Status SettleSource() {
    if (is_polled() ||
        ThreadTimer().Create(CurrentThreadId(), plan_.is_wall(), plan_.signal))
      return {};
    if (plan_.source != TickSource::kAuto) {
      return {StatusCode::kUnsupported,
              "per-thread timers are refused (" +
                  std::generic_category().message(errno) +
                  "): use the source auto"};
    }
    plan_.source = TickSource::kSignal;
    return {};
  }

  void StopAll() noexcept {
    if (!has_signal_) return;
    NoteHelperTime();  // The helpers' clocks end with them.
    if (RunningSamplers* samplers = running.value.Peek()) {
      const std::lock_guard lock(samplers->mutex);
      std::erase(samplers->all, this);
    }
    if (has_sender_) StopTicks(this);
    ReleaseTickSignal(plan_.signal, CloseThreads());
    has_signal_ = false;
  }

  void NoteHelperTime() {
    const auto update = [](ThreadId thread, Nanos& time) {
      if (thread != 0) time = ThreadCpuTime(thread).value_or(time);
    };
    update(SenderThreadId(), sender_time_);
    update(collector_, collector_time_);
  }

  Status MatchListedThreads() {
    std::vector<ThreadId> listed;
    if (Status status = ListThreads(&listed); !status.ok()) return status;
    const ThreadId sender = SenderThreadId();
    std::erase_if(
        listed, [&](ThreadId id) { return id == sender || id == collector_; });
    std::sort(listed.begin(), listed.end());
    for (const ThreadId id : listed) Enrol(id);
    const std::lock_guard lock(mutex_);
    has_listed_ = true;
    // One that is not listed may have registered since.
    std::erase_if(threads_, [&](const auto& entry) {
      return !std::binary_search(listed.begin(), listed.end(), entry.first) &&
             (entry.first == sender || !ThreadExists(entry.first));
    });
    return {};
  }

  void OnDeadline() override {
    const std::lock_guard lock(mutex_);
    size_t idle_count = 0;
    for (const auto& [id, thread] : threads_) {
      const bool waits =
          thread->is_idle() && idle_count++ / kIdlePollsPerRound != idle_turn_;
      if (!waits) thread->Poll();
    }
    if (++idle_turn_ * kIdlePollsPerRound >= idle_count) idle_turn_ = 0;
  }

  bool CloseSlots() noexcept override { return CloseThreads(); }

  bool CloseThreads() noexcept {
    const std::lock_guard lock(mutex_);
    bool undelivered = false;
    for (const auto& [id, thread] : threads_) undelivered |= thread->Close();
    return undelivered;
  }

  SamplingPlan plan_;  // Fixed before any thread is enrolled.
  const SampleBuffer buffer_;

  // The owner's.
  bool has_signal_ = false;
  bool has_sender_ = false;
  ThreadId collector_ = 0;
  TimePoint next_listing_;
  Nanos sender_time_{};
  Nanos collector_time_{};

  // Shared with the sender, and with threads that start and end.
  std::mutex mutex_;
  std::map<ThreadId, std::unique_ptr<SampledThread>> threads_;
  bool has_listed_ = false;
  size_t idle_turn_ = 0;
  std::minstd_rand random_{
      static_cast<uint32_t>(Clock::now().time_since_epoch().count())};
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
  auto started = std::make_unique<ThreadSet>(plan, buffer);
  Status status = started->Start();
  if (status.ok()) *sampler = std::move(started);
  return status;
}

void AnnounceThreadStart(ThreadId thread) {
  Announce(&ThreadSet::Enrol, thread);
}
void AnnounceThreadEnd(ThreadId thread) { Announce(&ThreadSet::Drop, thread); }

}  // namespace tickwalk::internal

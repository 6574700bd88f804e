#include "sampling/process_sampler.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <random>
#include <vector>

#include "platform/interrupt.h"
#include "platform/thread_list.h"
#include "sampling/sampled_thread.h"
#include "sampling/tick_sender.h"

namespace tickwalk::internal {
namespace {

class SenderProcessSampler final : public ProcessSampler, private TickClient {
 public:
  explicit SenderProcessSampler(const SamplingPlan& plan) : plan_(plan) {
    plan_.signal = ResolveSignal(plan.signal);
  }
  ~SenderProcessSampler() override { Stop(); }

  Status Start() {
    if (Status status = EnrolListedThreads(); !status.ok()) return status;
    Status status = StartTicks(this, plan_.period, plan_.signal);
    is_running_ = status.ok();
    return status;
  }

  void Stop() noexcept override {
    if (!is_running_) return;
    NoteHelperTime();  // The helpers' clocks end with them.
    StopTicks(this);
    is_running_ = false;
  }

  void FindThreads() override {
    collector_ = CurrentThreadId();
    const TimePoint start = Clock::now();
    if (!is_running_ || start < next_listing_) return;
    const Nanos cpu_before = ThreadCpuTime(collector_).value_or(Nanos());
    // If it fails now it may work next time; the report shows what was missed.
    static_cast<void>(EnrolListedThreads());
    // Listing many threads is slow, so keep it to 0.5% of a CPU.
    const Nanos cost = ThreadCpuTime(collector_).value_or(Nanos()) - cpu_before;
    next_listing_ =
        start + std::clamp<Nanos>(200 * cost, std::chrono::milliseconds(8),
                                  std::chrono::seconds(1));
  }

  void Drain(SampleSink& sink) override {
    // The sender must not wait for the sink. Only this function erases threads.
    std::vector<SampledThread*> live;
    std::vector<std::unique_ptr<SampledThread>> gone;
    {
      const std::lock_guard lock(mutex_);
      for (auto entry = threads_.begin(); entry != threads_.end();) {
        if (entry->second->is_gone()) {
          gone.push_back(std::move(entry->second));
          entry = threads_.erase(entry);
        } else {
          live.push_back(entry++->second.get());
        }
      }
    }
    for (SampledThread* thread : live) thread->Drain(sink);
    for (const std::unique_ptr<SampledThread>& thread : gone)
      thread->Drain(sink);
  }

  Nanos HostCpuTime() override {
    if (is_running_) NoteHelperTime();
    return ProcessCpuTime() - sender_time_ - collector_time_;
  }

 private:
  // Threads that have not run for a while take turns, this many a round.
  static constexpr size_t kIdlePollsPerRound = 32;

  void NoteHelperTime() {
    const auto update = [](ThreadId thread, Nanos& time) {
      if (thread != 0) time = ThreadCpuTime(thread).value_or(time);
    };
    update(SenderThreadId(), sender_time_);
    update(collector_, collector_time_);
  }

  Status EnrolListedThreads() {
    std::vector<ThreadId> listed;
    if (Status status = ListThreads(&listed); !status.ok()) return status;
    const ThreadId sender = SenderThreadId();
    for (const ThreadId thread : listed) {
      if (thread != sender && thread != collector_) OnThreadRegistered(thread);
    }
    return {};
  }

  void OnThreadRegistered(ThreadId thread) override {
    const std::lock_guard lock(mutex_);
    if (threads_.contains(thread)) return;
    const std::optional<Nanos> cpu_time = ThreadCpuTime(thread);
    if (!cpu_time) return;
    // With a random phase, a thread shorter than a period gets its fair chance.
    const Nanos phase(std::uniform_int_distribution<int64_t>(
        0, plan_.period.count() - 1)(random_));
    threads_.emplace(thread, std::make_unique<SampledThread>(thread, plan_,
                                                             *cpu_time, phase));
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

  bool CloseSlots() noexcept override {
    const std::lock_guard lock(mutex_);
    bool undelivered = false;
    for (const auto& [id, thread] : threads_) undelivered |= thread->Close();
    return undelivered;
  }

  // The owner's.
  SamplingPlan plan_;
  bool is_running_ = false;
  ThreadId collector_ = 0;
  TimePoint next_listing_;
  Nanos sender_time_{};
  Nanos collector_time_{};

  // Shared with the sender, and with threads that register.
  std::mutex mutex_;
  std::map<ThreadId, std::unique_ptr<SampledThread>> threads_;
  size_t idle_turn_ = 0;
  std::mt19937 random_{
      static_cast<uint32_t>(Clock::now().time_since_epoch().count())};
};

}  // namespace

Status StartProcessSampler(const SamplingPlan& plan,
                           std::unique_ptr<ProcessSampler>* sampler) {
  if (Status status = PrepareUnwinder(plan.unwinder); !status.ok())
    return status;
  RegisterThread();
  auto started = std::make_unique<SenderProcessSampler>(plan);
  Status status = started->Start();
  if (status.ok()) *sampler = std::move(started);
  return status;
}

}  // namespace tickwalk::internal

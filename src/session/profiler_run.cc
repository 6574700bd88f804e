#include "session/profiler_run.h"

#include <utility>

#include "base/guarded_call.h"
#include "guests/own_guest.h"
#include "sampling/helper_threads.h"
#include "sampling/record_allocation.h"

namespace tickwalk::internal {

ProfilerRun::ProfilerRun(const SamplingPlan& sampling,
                         const AggregationPlan& aggregation)
    : shape_(BufferShapeFor(sampling.max_frames)),
      memory_(shape_.bytes()),
      buffer_(memory_.data(), shape_),
      session_(aggregation, process_),
      ring_(sampling, buffer_, session_) {
  buffer_.Clear();
  session_.AddSource(ring_);
}

Status ProfilerRun::Start() {
  FindOwnGuests();
  // Threads that start after this know to leave their own allocations out.
  const HeapLink* heap =
      ring_.plan().heap_interval != 0 ? &ChooseHeapLink() : nullptr;
  ring_.plan().wake_reader = [](void* finder) {
    static_cast<ThreadFinder*>(finder)->Wake();
  };
  ring_.plan().wake_argument = finder_.get();
  ring_.plan().welcome_interval = ring_.plan().period / 2;
  Status status = StartProcessSampler(ring_.plan(), buffer_, &sampler_);
  if (!status.ok()) return status;
  ring_.plan() = sampler_->plan();
  session_.StartWindow(Clock::now(), HostCpuTime());
  // A system's first perf event takes long to open, so only wait if it matters.
  const bool must_wait = ring_.plan().is_source_required;
  thread_ = StartUnsampledThread("tickwalk-gather", [this] { Run(); });
  if (heap != nullptr) status = StartHeapSampler(*heap);
  if (!must_wait || !status.ok()) return status;
  std::unique_lock lock(mutex_);
  has_tried_source_.wait(lock, [this] { return source_status_.has_value(); });
  return *source_status_;
}

Status ProfilerRun::StartHeapSampler(const HeapLink& link) {
  const bool sees_malloc = link.sees_malloc != nullptr && link.sees_malloc();
  std::unique_lock lock(mutex_);
  heap_.emplace(link, ring_.plan(), buffer_);
  lock.unlock();
  return heap_->Start(sees_malloc);
}

void ProfilerRun::Stop() noexcept {
  const CancellationDisabled no_cancellation;
  if (heap_) heap_->Stop();
  if (thread_.joinable()) {
    {
      const std::lock_guard lock(mutex_);
      buffer_.set_state(SampleBuffer::State::kClosed);
      is_stopping_ = true;
    }
    finder_->Wake();
    thread_.join();  // Its ticks must end before the handler is removed.
  }
  if (sampler_) sampler_->Stop();
}

void ProfilerRun::Run() {
  std::unique_lock lock(mutex_);
  source_status_ = GuardedCall([this] {
    Status status = ring_.OpenAttacher(/*is_in_host=*/true);
    finder_->SetListening(ring_.has_attacher());
    return status;
  });
  has_tried_source_.notify_all();
  while (!is_stopping_) {
    // Without memory the buffer fills, and the loss is counted there.
    const TimePoint next_poll =
        ValueOrEmpty([this] {
          return std::optional(Poll());
        }).value_or(Clock::now() + std::chrono::milliseconds(20));
    lock.unlock();
    static_cast<void>(GuardedCall([&] {
      finder_->WaitUntil(next_poll);
      return Status();
    }));
    lock.lock();
  }
  static_cast<void>(GuardedCall([this] {
    sampler_->PollWaits();
    return Status();
  }));
  finder_->SetListening(false);
  ring_.CloseAttacher();
}

TimePoint ProfilerRun::Poll() {
  if (sampler_->HasLostSignal()) MoveToFreeSignal();
  if (!has_given_up_) finder_->Find(*sampler_);
  // Births can wake this thread far more often than libraries are loaded.
  if (const TimePoint now = Clock::now(); now >= next_refresh_) {
    RefreshModules();
    FindOwnGuests();
    next_refresh_ = now + std::chrono::milliseconds(5);
  }
  const TimePoint next_poll = session_.Poll();
  if (max_windows_ != 0 && Clock::now() >= next_rotation_) RotateWindows();
  return next_poll;
}

void ProfilerRun::MoveToFreeSignal() {
  ring_.CloseAttacher();
  has_given_up_ = !sampler_->MoveToFreeSignal();
  if (has_given_up_) {
    finder_->SetListening(false);
    failure_ =
        "the host replaced the handler of the tick signal, so sampling "
        "stopped. Set `signal` to one that the host leaves alone";
    return;
  }
  failure_ =
      "the host replaced the handler of the tick signal, so some time was "
      "missed before sampling moved to a free one. Set `signal` to one that "
      "the host leaves alone";
  ring_.plan() = sampler_->plan();
  static_cast<void>(ring_.OpenAttacher(/*is_in_host=*/true));
}

void ProfilerRun::KeepWindows(Nanos length, size_t count) {
  window_length_ = length;
  max_windows_ = count;
  next_rotation_ = Clock::now() + length;
}

void ProfilerRun::RotateWindows() {
  next_rotation_ = Clock::now() + window_length_;
  windows_.push_back(TakeLocked());
  if (windows_.size() > max_windows_) windows_.pop_front();
}

std::vector<RawProfile> ProfilerRun::RecentWindows() {
  const std::lock_guard lock(mutex_);
  std::vector<RawProfile> recent(windows_.begin(), windows_.end());
  sampler_->ChargeWaits();
  recent.push_back(session_.PeekWindow(HostCpuTime()));
  return recent;
}

RawProfile ProfilerRun::Take() {
  const std::lock_guard lock(mutex_);
  return TakeLocked();
}

RawProfile ProfilerRun::TakeLocked() {
  sampler_->ChargeWaits();
  RawProfile raw = session_.TakeWindow(HostCpuTime());
  raw.data->NoteFailure(has_given_up_ ? failure_
                                      : std::exchange(failure_, nullptr));
  return raw;
}

}  // namespace tickwalk::internal

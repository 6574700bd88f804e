#include "session/profiler_run.h"

#include <utility>

#include "base/guarded_call.h"
#include "guests/own_guest.h"
#include "platform/thread.h"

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
  if (Status status = StartProcessSampler(ring_.plan(), buffer_, &sampler_);
      !status.ok())
    return status;
  ring_.plan() = sampler_->plan();
  session_.StartWindow(Clock::now(), sampler_->HostCpuTime());
  // A system's first perf event takes long to open, so only wait if it matters.
  const bool must_wait = ring_.plan().is_source_required;
  thread_ = StartHelperThread(
      "tickwalk-gather", [this, starter = CurrentThreadId()] { Run(starter); });
  if (!must_wait) return {};
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return source_status_.has_value(); });
  return *source_status_;
}

void ProfilerRun::Stop() noexcept {
  const CancellationDisabled no_cancellation;
  if (thread_.joinable()) {
    {
      const std::lock_guard lock(mutex_);
      buffer_.set_state(SampleBuffer::State::kClosed);
      sampler_->NoteHelperTime();
      is_stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();  // Its ticks must end before the handler is removed.
  }
  if (sampler_) sampler_->Stop();
}

void ProfilerRun::Run(ThreadId starter) {
  std::unique_lock lock(mutex_);
  source_status_ = GuardedCall([&] {
    Status status = ring_.OpenAttacher(/*is_in_host=*/true);
    if (sampler_->IsTicking(starter))
      ring_.NoteActive(ring_.plan().process, starter, 0);
    return status;
  });
  changed_.notify_all();
  while (!is_stopping_) {
    // Without memory the buffer fills, and the loss is counted there.
    TimePoint next_poll = Clock::now() + std::chrono::milliseconds(20);
    static_cast<void>(GuardedCall([&] {
      if (sampler_->HasLostSignal()) MoveToFreeSignal();
      sampler_->FindThreads();
      RefreshModules();
      next_poll = session_.Poll();
      if (max_windows_ != 0 && Clock::now() >= next_rotation_) RotateWindows();
      return Status();
    }));
    changed_.wait_until(lock, next_poll, [this] { return is_stopping_; });
  }
  static_cast<void>(GuardedCall([this] {
    sampler_->PollWaits();
    return Status();
  }));
  ring_.CloseAttacher();
}

void ProfilerRun::MoveToFreeSignal() {
  ring_.CloseAttacher();
  has_given_up_ = !sampler_->MoveToFreeSignal();
  if (has_given_up_) {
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
  recent.push_back(session_.PeekWindow(sampler_->HostCpuTime()));
  return recent;
}

RawProfile ProfilerRun::Take() {
  const std::lock_guard lock(mutex_);
  return TakeLocked();
}

RawProfile ProfilerRun::TakeLocked() {
  sampler_->ChargeWaits();
  RawProfile raw = session_.TakeWindow(sampler_->HostCpuTime());
  raw.data->NoteFailure(has_given_up_ ? failure_
                                      : std::exchange(failure_, nullptr));
  return raw;
}

}  // namespace tickwalk::internal

#include "tickwalk/sampler.h"

#include <mutex>
#include <string>
#include <utility>

#include "base/guarded_call.h"
#include "platform/fork_local.h"
#include "platform/memory.h"
#include "platform/sandbox.h"
#include "platform/thread_list.h"
#include "sampling/tick_sender.h"
#include "sampling/tick_signal.h"
#include "sampling/tick_slot.h"

namespace tickwalk {

using namespace internal;

class Sampler::Impl final : private TickClient {
 public:
  Impl(Callback callback, const SamplerOptions& options)
      : callback_(std::move(callback)),
        options_(options),
        creator_(CurrentThreadId()) {}

  Status Start() {
    if (Status status = CheckOptions(); !status.ok()) return status;
    const std::lock_guard lock(mutex_.Get());
    if (IsActive())
      return {StatusCode::kAlreadyRunning, "the sampler is already running"};
    // In a forked child the thread that made this has a new id, or is gone.
    const bool forked = ForkGeneration() != creator_generation_;
    const ThreadId thread = options_.thread != 0 ? options_.thread
                            : forked             ? CurrentThreadId()
                                                 : creator_;
    if (options_.runtime == nullptr && !ThreadExists(thread)) {
      return {StatusCode::kInvalidArgument,
              "this process has no thread " + std::to_string(thread)};
    }
    CheckSandbox(/*wants_perf_events=*/false);
    slot_ = nullptr;
    has_undelivered_ = false;
    if (Status status = AcquireTickSignal(signal()); !status.ok())
      return status;
    Status status = GuardedCall([&] {
      Aim(thread);
      StartTicks(this, options_.interval);
      active_generation_.store(ForkGeneration());
      return Status();
    });
    if (!status.ok()) ReleaseSignal();
    return status;
  }

  void Stop() {
    const CancellationDisabled no_cancellation;
    std::mutex* mutex = mutex_.Peek();
    if (mutex == nullptr) return;
    const std::lock_guard lock(*mutex);
    if (!IsActive()) return;
    StopTicks(this);
    ReleaseSignal();
    active_generation_.store(kStopped);
  }

  void Pause() { pauses_.fetch_add(1); }
  void Resume() {
    uintptr_t pauses = pauses_.load();
    while (pauses > 0 && !pauses_.compare_exchange_weak(pauses, pauses - 1)) {
    }
  }
  bool IsActive() const {
    return active_generation_.load() == ForkGeneration();
  }
  uint64_t samples_taken() const {
    return samples_taken_.load(std::memory_order_acquire);
  }

 private:
  static constexpr uintptr_t kStopped = UINTPTR_MAX;

  Status CheckOptions() const {
    if (!callback_)
      return {StatusCode::kInvalidArgument, "the sampler has no callback"};
    if (options_.interval < std::chrono::microseconds(100) ||
        options_.interval > std::chrono::hours(1)) {
      return {StatusCode::kInvalidArgument,
              "an interval of " + std::to_string(options_.interval.count()) +
                  " ns is out of range: use 100 microseconds to 1 hour"};
    }
    return {};
  }

  static bool Receive(void* data, const Interruption& tick,
                      uintptr_t periods) noexcept {
    if (periods == 0) return false;
    Impl& self = *static_cast<Impl*>(data);
    const RuntimeInstance* runtime = self.options_.runtime;
    if (self.pauses_.load() != 0 ||
        (runtime != nullptr && runtime->holder() != SampledThreadId()))
      return true;
    AllowFaults(true);
    self.callback_(RegisterStateFromContext(tick.context));
    AllowFaults(false);
    self.samples_taken_.fetch_add(1, std::memory_order_release);
    return true;
  }

  void Aim(ThreadId thread) {
    TickSlot* slot = TickSlot::Open(thread, signal(), Receive, this);
    if (slot_ != nullptr) has_undelivered_ |= slot_->Close();
    slot_ = slot;
    thread_ = thread;
    thread_is_gone_ = false;
  }

  void OnDeadline() override {
    const ThreadId holder =
        options_.runtime != nullptr ? options_.runtime->holder() : thread_;
    if (holder == 0) return;
    if (holder != thread_) Aim(holder);
    // A later thread may get the same id.
    if (!thread_is_gone_ && pauses_.load() == 0)
      thread_is_gone_ = !slot_->Send(1);
  }

  int signal() const { return ResolveSignal(options_.signal); }
  void ReleaseSignal() noexcept {
    if (slot_ != nullptr) has_undelivered_ |= slot_->Close();
    ReleaseTickSignal(signal(), has_undelivered_);
  }

  const Callback callback_;
  const SamplerOptions options_;
  const ThreadId creator_;
  const uintptr_t creator_generation_ = ForkGeneration();
  ForkLocal<std::mutex> mutex_;
  TickSlot* slot_ = nullptr;
  ThreadId thread_ = 0;
  bool thread_is_gone_ = false;
  bool has_undelivered_ = false;  // For a thread that it sampled earlier.
  AtomicWord active_generation_{kStopped};  // Of the process that called Start.
  AtomicWord pauses_{0};
  AtomicWord samples_taken_{0};
};

Sampler::Sampler(Callback callback, SamplerOptions options) noexcept
    : impl_(new (std::nothrow) Impl(std::move(callback), options)) {
  if (options.thread == 0) RegisterThread();
}

Sampler::~Sampler() { Stop(); }

Status Sampler::Start() noexcept {
  Status status =
      impl_ ? GuardedCall([this] { return impl_->Start(); }) : OutOfMemory();
  MarkInitialized(status);
  return status;
}

void Sampler::Stop() noexcept {
  if (impl_) impl_->Stop();
}

void Sampler::Pause() noexcept {
  if (impl_) impl_->Pause();
}

void Sampler::Resume() noexcept {
  if (impl_) impl_->Resume();
}

bool Sampler::IsActive() const noexcept { return impl_ && impl_->IsActive(); }

uint64_t Sampler::samples_taken() const noexcept {
  return impl_ ? impl_->samples_taken() : 0;
}

}  // namespace tickwalk

#include "sampling/own_thread_view.h"

#include <utility>

namespace tickwalk::internal {
namespace {

class OwnThreadView final : public ThreadView {
 public:
  OwnThreadView(const SampledThread::Setup& setup, SampledThread& ticks)
      : id_(setup.id),
        plan_(setup.plan),
        buffer_(setup.buffer),
        ticks_(ticks) {}

  std::optional<Nanos> CpuTime() noexcept override {
    return ThreadCpuTime(id_);
  }
  TimePoint Now() noexcept override { return Clock::now(); }
  std::optional<Nanos> RunnableTime() override {
    return ThreadRunnableTime(id_);
  }

  bool WalkIfWaiting() override {
    const ThreadWait wait = QueryThreadWait(id_, plan_.are_waits_hidden);
    if (!wait.is_waiting) return false;
    walked_.Walk(buffer_, plan_, id_, wait);
    if (const TimePoint now = Clock::now(); now >= rename_at_) {
      const std::string name = ThreadName(id_);
      if (!name.empty()) name_ = ToShortName(name);
      rename_at_ = now + std::chrono::milliseconds(100);
    }
    return true;
  }
  void KeepWalk() noexcept override { kept_ = std::exchange(walked_, {}); }
  void Write(TimePoint end, Charge charge) noexcept override {
    kept_.Write(buffer_, plan_, id_, name_, end, charge);
  }

  void OweRunnableTime(Nanos time) noexcept override {
    ticks_.OweRunnableTime(time);
  }
  Nanos TakeOwedTime() noexcept override { return ticks_.TakeOwedTime({}); }

 private:
  const ThreadId id_;
  const SamplingPlan& plan_;
  const SampleBuffer& buffer_;
  SampledThread& ticks_;
  ShortName name_ = {};
  TimePoint rename_at_;
  WaitRecord walked_;
  WaitRecord kept_;
};

}  // namespace

std::unique_ptr<ThreadView> ViewOwnThread(const SampledThread::Setup& setup,
                                          SampledThread& ticks) {
  return std::make_unique<OwnThreadView>(setup, ticks);
}

}  // namespace tickwalk::internal

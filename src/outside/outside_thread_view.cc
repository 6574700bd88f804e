#include "outside/outside_thread_view.h"

#include <fcntl.h>

#include "base/guarded_call.h"
#include "outside/outside_scene.h"
#include "platform/linux/proc_file.h"
#include "platform/thread_wait.h"
#include "process/spare_descriptors.h"

namespace tickwalk::internal {
namespace {

class OutsideThreadView final : public ThreadView {
 public:
  OutsideThreadView(ThreadId id, OutsideReporter& reporter)
      : id_(id),
        reporter_(reporter),
        scene_(id, reporter.processes()),
        times_file_(UnlessScarce(Descriptor(open(
            ThreadFilePath(id, "schedstat").c_str(), O_RDONLY | O_CLOEXEC)))) {}

  // The kernel counts a turn on a CPU as it begins, and its time only later.
  std::optional<Nanos> CpuTime() noexcept override {
    const std::optional<ThreadTimes> times =
        ValueOrEmpty([this] { return ReadTimes(); });
    if (!times) return std::nullopt;
    runnable_time_ = times->runnable;
    return times->cpu + Nanos(times->turns);
  }
  TimePoint Now() noexcept override { return Clock::now(); }
  std::optional<Nanos> RunnableTime() override { return runnable_time_; }

  bool WalkIfWaiting() override {
    using namespace std::string_literals;
    if (!reporter_.Samples(id_)) return false;
    const std::string text =
        ProcFile(ThreadFilePath(id_, "syscall")).ReadText();
    if (text.empty()) return IsWaitingUnseen();
    const ThreadWait wait = ParseWait(text);
    if (!wait.is_waiting) return false;
    walked_ = reporter_.WalkWaiting(id_, wait);
    walked_.labels = "syscall\0"s + SystemCallName(wait.system_call) + '\0';
    walked_cause_ = {
        scene_,
        wait,
        {id_, walked_.frames,
         walked_.places.empty() ? nullptr : walked_.places.data()}};
    return true;
  }
  void KeepWalk() noexcept override {
    kept_ = std::exchange(walked_, {});
    kept_cause_ = std::exchange(walked_cause_, {});
  }
  HolderSighting LookForHolder() noexcept override {
    return kept_cause_.LookForHolder(scene_);
  }
  void Write(TimePoint end, Charge charge, Holder holder) noexcept override {
    const Status status = GuardedCall([&] {
      reporter_.Write(id_, kept_, end, charge, &kept_cause_.awaited(), holder);
      return Status();
    });
    if (!status.ok()) reporter_.WriteLoss(1);
  }

  void OweRunnableTime(Nanos time) noexcept override {
    reporter_.OweRunnableTime(id_, time);
  }
  Nanos TakeOwedTime() noexcept override { return reporter_.TakeOwedTime(id_); }

 private:
  std::optional<ThreadTimes> ReadTimes() const {
    if (!times_file_) return ReadThreadTimes(id_);
    std::string text(64, '\0');
    text.resize(static_cast<size_t>(std::max<ssize_t>(
        pread(times_file_.number(), text.data(), text.size(), 0), 0)));
    return ParseThreadTimes(text);
  }

  bool IsWaitingUnseen() {
    const char state = ReadThreadStatus(id_).value_or(TaskStatus()).state;
    if (state != 'S' && state != 'D') return false;
    reporter_.Warn(
        "waits have no stack, since reading them needs the right to ptrace the "
        "process. If kernel.yama.ptrace_scope is 1, set it to 0, or have "
        "tickwalk start the program");
    walked_ = {};
    walked_cause_ = {};
    return true;
  }

  const ThreadId id_;
  OutsideReporter& reporter_;
  OutsideScene scene_;
  const Descriptor times_file_;
  std::optional<Nanos> runnable_time_;  // As of the last CpuTime.
  WalkedStack walked_;
  WalkedStack kept_;
  WaitCause walked_cause_;
  WaitCause kept_cause_;
};

}  // namespace

std::unique_ptr<ThreadView> ViewOutsideThread(ThreadId thread,
                                              OutsideReporter& reporter) {
  return std::make_unique<OutsideThreadView>(thread, reporter);
}

}  // namespace tickwalk::internal

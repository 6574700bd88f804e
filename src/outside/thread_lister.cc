#include "outside/outside_ticker.h"

namespace tickwalk::internal {
namespace {

class ThreadLister final : public OutsideTicker {
 public:
  explicit ThreadLister(OutsideReporter& reporter) : reporter_(reporter) {}

  Status Attach(uint64_t process) override {
    for (const ThreadId thread : ListThreadsOf(process)) {
      if (const std::optional<TaskStatus> status = ReadThreadStatus(thread);
          status && status->state != 'Z')
        reporter_.AddThread({process, thread, status->name}, /*is_new=*/false);
    }
    if (reporter_.FindProcess(process) != nullptr)
      reporter_.ReadProcess(process, process);
    return {};
  }
  bool follows_children() const override { return false; }
  void SetSampling(bool /*is_on*/) override {}
  Nanos Poll() override { return std::chrono::seconds(1); }
  std::string Describe() override { return "no ticks"; }

 private:
  OutsideReporter& reporter_;
};

}  // namespace

std::unique_ptr<OutsideTicker> MakeThreadLister(OutsideReporter& reporter) {
  return std::make_unique<ThreadLister>(reporter);
}

}  // namespace tickwalk::internal

#ifndef TICKWALK_SESSION_RING_SOURCE_H_
#define TICKWALK_SESSION_RING_SOURCE_H_

#include <functional>
#include <memory>
#include <vector>

#include "sampling/tick_driver.h"
#include "session/source.h"

namespace tickwalk::internal {

// The samples that signal handlers and wait watchers write to a buffer, in this
// process or in others.
class RingSource final : public Source, private EventSink {
 public:
  RingSource(const SamplingPlan& plan, const SampleBuffer& buffer,
             EventSink& sink);

  // The sampled side has the last word on the signal and the tick source.
  SamplingPlan& plan() { return plan_; }

  // Only the thread that polls may call these three, or Close: it owns the tick
  // source's descriptors. Opening fails only if the user chose that source.
  Status OpenAttacher(bool is_in_host);
  void CloseAttacher() { attacher_.reset(); }
  void StopTicksOf(uint64_t process) {
    if (attacher_) attacher_->Forget(process);
  }
  // As if the thread had written a request of its own.
  void RequestTicks(const TicksRequested& request) { Add(request); }
  bool has_attacher() const { return attacher_ != nullptr; }
  // For threads whose clocks also count time that was left unsampled on
  // purpose.
  void IgnoreClocks() { ignores_clocks_ = true; }

  TimePoint Poll() override;
  void Flush() override;
  void SetSampling(bool is_on) override;
  void Close() override;
  std::string Describe(std::vector<std::string>* warnings) override;

  // If set, it says whether tickwalk's handler is still in a process.
  std::function<bool(uint64_t process)> takes_ticks;

 private:
  void Add(const Event& event) override;
  bool IsForAttacher(uint64_t process) const;
  void Drain();

  SamplingPlan plan_;
  const SampleBuffer buffer_;
  EventSink& sink_;
  const char* const why_waits_are_hidden_;  // Or null.
  // Threads that have just ended. Their earlier samples may be in other rings,
  // and so be read later in that round or in the next.
  std::vector<ThreadCounted> ended_;
  std::unique_ptr<TickAttacher> attacher_;
  TimePoint last_run_ = Clock::now();  // Of any thread, on a CPU.
  bool has_attached_ = false;
  bool has_hidden_waits_ = false;
  bool ignores_clocks_ = plan_.filter != nullptr;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_RING_SOURCE_H_

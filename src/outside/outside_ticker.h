#ifndef TICKWALK_OUTSIDE_OUTSIDE_TICKER_H_
#define TICKWALK_OUTSIDE_OUTSIDE_TICKER_H_

#include <memory>
#include <string>

#include "outside/outside_reporter.h"

namespace tickwalk::internal {

// Gets ticks from other processes, with no code in them, and tells an
// OutsideReporter of those and of new threads, processes and code.
class OutsideTicker {
 public:
  virtual ~OutsideTicker() = default;

  // Adds a process and its threads, or says what is in the way.
  virtual Status Attach(uint64_t process) = 0;
  // Whether the children that it starts later are followed without a call.
  virtual bool follows_children() const = 0;
  virtual void SetSampling(bool is_on) = 0;
  // Returns how long the next call may wait.
  virtual Nanos Poll() = 0;
  // Charges the time that has been held back.
  virtual void Flush() {}
  // The processes that run on, though it has lost them, since the last call.
  virtual std::vector<uint64_t> TakeDropped() { return {}; }
  // Whether Poll must still be called, since a thread has yet to be let go.
  virtual bool holds_a_thread() const { return false; }
  // For the profile's heading.
  virtual std::string Describe() = 0;
};

// Fails, and says why, if the system refuses perf events.
Status OpenPerfTicker(const SamplingOptions& plan, bool wants_kernel_frames,
                      OutsideReporter& reporter,
                      std::unique_ptr<OutsideTicker>* ticker);
std::unique_ptr<OutsideTicker> MakePtraceTicker(const SamplingOptions& plan,
                                                OutsideReporter& reporter);
// It gives no ticks, and only tells of the threads that a process has when it
// is attached.
std::unique_ptr<OutsideTicker> MakeThreadLister(OutsideReporter& reporter);

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_OUTSIDE_TICKER_H_

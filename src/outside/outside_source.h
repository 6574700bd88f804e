#ifndef TICKWALK_OUTSIDE_OUTSIDE_SOURCE_H_
#define TICKWALK_OUTSIDE_OUTSIDE_SOURCE_H_

#include <memory>
#include <optional>

#include "outside/outside_ticker.h"
#include "process/descendants.h"
#include "session/source.h"

namespace tickwalk::internal {

inline constexpr char kHasOtherRights[] =
    "it is set-id, or has changed its user";

struct OutsideOptions {
  bool uses_ptrace = false;  // In place of perf events.
  bool wants_kernel_frames = false;
  // Where perf events are refused, waits are then still seen.
  bool can_do_without_ticks = false;
};

// Samples processes with no code in them.
class OutsideSource final : public Source {
 public:
  OutsideSource(const SamplingOptions& plan, OutsideOptions options,
                OtherProcesses& processes, EventSink& sink)
      : plan_(plan), options_(options), reporter_(plan, processes, sink) {}

  // Samples the process and all its descendants, or says what is in the way.
  Status Follow(uint64_t process);
  // Samples one process that another source cannot, for the reason `cause`. If
  // this one cannot either, it warns.
  // `program` names a process that has yet to call exec.
  void TakeOver(uint64_t process, const std::string& cause,
                const std::optional<std::string>& program = {});
  // Its perf events are inherited, also by processes that are not its own to
  // sample.
  void LeaveAlone(std::function<bool(uint64_t process)> is_sampled_otherwise) {
    reporter_.is_sampled_otherwise = std::move(is_sampled_otherwise);
  }

  TimePoint Poll() override;
  void Flush() override;
  void SetSampling(bool is_on) override;
  void Close() override;
  std::string Describe(std::vector<std::string>* warnings) override;

 private:
  Status OpenTicker();
  Status Attach(uint64_t process);
  bool IsFollowed(uint64_t process);
  void AttachDescendants();

  const SamplingOptions plan_;
  const OutsideOptions options_;
  OutsideReporter reporter_;
  std::unique_ptr<OutsideTicker> ticker_;  // Opened for the first process.
  std::string description_;
  std::optional<Descendants> descendants_;
  std::set<std::string> explained_;  // The causes that have had a warning.
  bool follows_tree_ = false;
  TimePoint next_waits_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_OUTSIDE_SOURCE_H_

#include "outside/outside_source.h"

#include <fmt/format.h>

#include <thread>

#include "base/guarded_call.h"
#include "platform/linux/register_layout.h"

namespace tickwalk::internal {

using namespace std::chrono_literals;

Status OutsideSource::OpenTicker() {
  if (kRegisterLayout.registers.empty())
    return {StatusCode::kUnsupported,
            "sampling from outside is for x86 and AArch64 only"};
  if (plan_.is_source_required && plan_.source != TickSource::kPerf)
    return Refusal(
        "timers and the sender need the agent, so they cannot sample from "
        "outside. Use the source auto");
  if (!options_.uses_ptrace)
    return OpenPerfTicker(plan_, options_.wants_kernel_frames, reporter_,
                          &ticker_);
  if (options_.wants_kernel_frames)
    return Refusal("--kernel needs perf events, so leave out --source ptrace");
  ticker_ = MakePtraceTicker(plan_, reporter_);
  return {};
}

Status OutsideSource::Attach(uint64_t process) {
  if (ticker_) return ticker_->Attach(process);
  Status status = OpenTicker();
  if (status.ok()) status = ticker_->Attach(process);
  if (!status.ok() && options_.can_do_without_ticks) {
    reporter_.Warn(
        "threads that are running have no stack, since perf events cannot be "
        "used here");
    ticker_ = MakeThreadLister(reporter_);
    status = ticker_->Attach(process);
  }
  status.ok() ? ticker_->SetSampling(reporter_.is_sampling()) : ticker_.reset();
  return status;
}

Status OutsideSource::Follow(uint64_t process) {
  if (std::exchange(follows_tree_, true) && IsFollowed(process)) return {};
  descendants_ ? descendants_->Add(process)
               : void(descendants_.emplace(process));
  if (const Status status = Attach(process); !status.ok())
    return {status.code(), "cannot sample from outside: " + status.message()};
  AttachDescendants();
  if (ticker_->follows_children()) descendants_.reset();
  return {};
}

bool OutsideSource::IsFollowed(uint64_t process) {
  // It may have inherited events, and the record of its start be unread.
  if (ticker_ && reporter_.FindProcess(process) == nullptr) ticker_->Poll();
  return reporter_.FindProcess(process) != nullptr;
}

void OutsideSource::TakeOver(uint64_t process, const std::string& cause,
                             const std::optional<std::string>& program) {
  // An earlier program's events may have ended since the last poll.
  if (ticker_) ticker_->Poll();
  if (reporter_.FindProcess(process) != nullptr) return;
  const Status status = Attach(process);
  const std::optional<TaskStatus> task = ReadThreadStatus(process);
  if (status.ok() || !task || task->is_exiting ||
      !explained_.insert(cause).second)
    return;
  reporter_.Warn(
      fmt::format("{} was not sampled, and nor were others like it: {}, and {}",
                  program.value_or(task->name), cause,
                  task->code_start == 1 ? "only root may look into it"
                                        : "from outside " + status.message()));
}

void OutsideSource::AttachDescendants() {
  struct Refused {};  // A process's note.
  descendants_->Search([this](uint64_t id) {
    const auto& known = reporter_.processes().table().processes;
    if ((known.contains(id) && known.at(id).notes.Find<Refused>() != nullptr) ||
        IsFollowed(id))
      return;
    const Status status = Attach(id);
    if (reporter_.FindProcess(id) != nullptr) return;
    reporter_.Emit(ProcessSeen{id});
    reporter_.processes().table().processes.at(id).notes.Get<Refused>();
    if (!status.ok() && !ReadCodeMappings(id).empty())
      reporter_.Warn("a process was not sampled: " + status.message());
  });
}

void OutsideSource::SetSampling(bool is_on) {
  Flush();
  reporter_.set_sampling(is_on);
  if (ticker_) ticker_->SetSampling(is_on);
}

TimePoint OutsideSource::Poll() {
  const TimePoint now = Clock::now();
  TimePoint next = TimePoint::max();
  if (descendants_) {
    AttachDescendants();
    next = descendants_->next_search();
  }
  if (!ticker_) return next;
  next = std::min(next, Clock::now() + ticker_->Poll());
  for (const uint64_t dropped : ticker_->TakeDropped()) {
    // Its children may have started since, without the events.
    Descendants(dropped).Search(
        [this](uint64_t id) { TakeOver(id, kHasOtherRights); });
  }
  if (!ticker_ || !plan_.is_wall()) return next;
  if (now >= next_waits_)
    next_waits_ = now + reporter_.watcher().PollRound(plan_.period);
  return std::min(next, next_waits_);
}

void OutsideSource::Flush() {
  if (!ticker_) return;
  ticker_->Flush();
  reporter_.watcher().PollAll();
  reporter_.watcher().ChargeWaits();
}

void OutsideSource::Close() {
  descendants_.reset();
  if (!ticker_) return;
  SetSampling(false);
  reporter_.watcher().ForgetAll();
  // A thread that has not stopped by then is in a long call. The kernel lets it
  // go when the command ends, or else a later poll does.
  for (const TimePoint end = Clock::now() + 100ms;
       ticker_->holds_a_thread() && Clock::now() < end; ticker_->Poll())
    std::this_thread::sleep_for(100us);
  description_ = ticker_->Describe();
  if (!ticker_->holds_a_thread()) ticker_.reset();
}

std::string OutsideSource::Describe(std::vector<std::string>* /*warnings*/) {
  if (ticker_) description_ = ticker_->Describe();
  explained_.clear();
  if (!follows_tree_) return reporter_.has_written() ? description_ : "";
  return description_ +
         (plan_.is_wall() ? ", and the kernel's view of waiting threads" : "");
}

}  // namespace tickwalk::internal

#include "outside/outside_sampler.h"

#include <fmt/format.h>

#include <thread>

#include "base/guarded_call.h"
#include "platform/linux/register_layout.h"

namespace tickwalk::internal {

using namespace std::chrono_literals;

Status OutsideSampler::AttachByPtrace(uint64_t process) {
  std::unique_ptr<OutsideSource> tracer = MakePtraceSource(plan_, tasks_);
  Status status = tracer->Attach(process);
  if (status.ok()) source_ = std::move(tracer);
  return status;
}

Status OutsideSampler::Attach(uint64_t process, bool may_stop_threads) {
  if (source_ && source_->stops_threads() && !may_stop_threads)
    return Refusal("perf events are not in use");
  if (source_) return source_->Attach(process);
  if (kRegisterLayout.registers.empty())
    return {StatusCode::kUnsupported,
            "sampling from outside is for x86 and AArch64 only"};
  if (plan_.is_source_required && plan_.source != TickSource::kPerf)
    return Refusal(
        "timers and the sender need the agent, so they cannot sample from "
        "outside. Use the source auto");
  const bool needs_perf =
      plan_.is_source_required || wants_kernel_frames_ || !may_stop_threads;
  // A guest's frames are not on the stack, so they can be read only while its
  // thread is stopped.
  if (needs_perf || !tasks_.HasGuest(process) ||
      !AttachByPtrace(process).ok()) {
    Status perf = OpenPerfSource(plan_, wants_kernel_frames_, tasks_, &source_);
    if (perf.ok()) perf = source_->Attach(process);
    if (!perf.ok()) {
      source_.reset();
      if (needs_perf) return perf;
      if (const Status status = AttachByPtrace(process); !status.ok())
        return {status.code(),
                fmt::format("{}. Also, {}", perf.message(), status.message())};
    }
  }
  source_->SetSampling(is_sampling_);
  return {};
}

Status OutsideSampler::Follow(uint64_t process) {
  descendants_.emplace(process);
  if (agents_ != nullptr) return {};
  if (const Status status = Attach(process); !status.ok())
    return {status.code(), "cannot sample from outside: " + status.message()};
  AttachDescendants();
  if (source_->follows_children()) descendants_.reset();
  return {};
}

void OutsideSampler::TakeOver(uint64_t process, const Absence& absence) {
  taken_over_.push_back(process);
  // It may have inherited events, and the record of its start be unread.
  if (source_) source_->Poll();
  if (tasks_.processes().contains(process)) return;
  // ptrace can disturb a program. Where the agent stepped aside to spare one,
  // that would be no better.
  const Status status =
      Attach(process, /*may_stop_threads=*/absence.is_unfit_for_agent);
  const std::optional<TaskStatus> task = ReadThreadStatus(process);
  if (status.ok() || !task || task->is_exiting ||
      !explained_.insert(absence.Explain()).second)
    return;
  tasks_.Warn(
      fmt::format("{} was not sampled, and nor were others like it: {}, and {}",
                  task->name, absence.Explain(),
                  task->code_start == 1 ? "only root may look into it"
                                        : "from outside " + status.message()));
}

void OutsideSampler::AttachDescendants() {
  descendants_->Update();
  const std::set<uint64_t>& family = descendants_->family();
  std::erase_if(refused_, [&](uint64_t id) { return !family.contains(id); });
  if (agents_ != nullptr) agents_->KeepOnly(family);
  for (const uint64_t id : family) {
    if (id == static_cast<uint64_t>(getpid())) continue;
    if (agents_ != nullptr) {
      if (const std::optional<Absence> absence = agents_->FindNewAbsence(id))
        TakeOver(id, *absence);
      continue;
    }
    if (tasks_.processes().contains(id) || refused_.contains(id)) continue;
    // It may have inherited events, and the record of its start be unread.
    if (source_) source_->Poll();
    if (tasks_.processes().contains(id)) continue;
    const Status status = Attach(id);
    if (!tasks_.processes().contains(id)) refused_.insert(id);
    if (!status.ok() && !ReadCodeMappings(id).empty())
      tasks_.Warn("a process was not sampled: " + status.message());
  }
}

// Its children may have started since, without the events.
void OutsideSampler::AttachDropped() {
  for (const uint64_t dropped : tasks_.TakeDropped()) {
    Descendants tree(dropped);
    tree.Update();
    for (const uint64_t id : tree.family())
      TakeOver(id, {.is_another_users = true});
  }
}

void OutsideSampler::SetSampling(bool is_on) {
  Flush();
  tasks_.set_sampling(is_sampling_ = is_on);
  if (source_) source_->SetSampling(is_on);
}

TimePoint OutsideSampler::Poll() {
  const TimePoint now = Clock::now();
  TimePoint next = TimePoint::max();
  if (descendants_) {
    if (now >= next_search_) {
      AttachDescendants();
      // Among very many processes it looks less often. One slow search, such as
      // the first, is no reason to.
      const Nanos cost = std::min<Nanos>(Clock::now() - now, 2ms);
      next_search_ =
          now + std::max<Nanos>(
                    10ms, 50 * std::min(cost, std::exchange(last_search_cost_,
                                                            cost)));
    }
    // With agents, the session's own polls are often enough.
    if (agents_ == nullptr) next = next_search_;
  }
  if (!source_) return next;
  next = std::min(next, Clock::now() + source_->Poll());
  AttachDropped();
  if (!source_ || !plan_.is_wall()) return next;
  if (now >= next_waits_)
    next_waits_ = now + tasks_.watcher().PollRound(plan_.period);
  return std::min(next, next_waits_);
}

void OutsideSampler::Flush() {
  if (!source_) return;
  source_->Flush();
  tasks_.watcher().PollAll();
  tasks_.watcher().ChargeWaits();
}

void OutsideSampler::Close() {
  descendants_.reset();
  if (!source_) return;
  SetSampling(false);
  tasks_.watcher().ForgetAll();
  // A thread that has not stopped by then is in a long call. The kernel lets
  // it go when the command ends, or else a later poll does.
  for (const TimePoint end = Clock::now() + 100ms;
       source_->holds_a_thread() && Clock::now() < end; source_->Poll())
    std::this_thread::sleep_for(100us);
  description_ = source_->Describe();
  if (!source_->holds_a_thread()) source_.reset();
}

void OutsideSampler::Describe(ProfileData& data) {
  if (source_) description_ = source_->Describe();
  explained_.clear();
  if (agents_ == nullptr) {
    data.source =
        description_ +
        (plan_.is_wall() ? ", and the kernel's view of waiting threads" : "");
    data.warnings.clear();
  } else if (tasks_.has_written()) {
    data.source += ", and " + description_;
  }
  for (const std::string& warning : tasks_.TakeWarnings())
    data.warnings.push_back(warning);
}

}  // namespace tickwalk::internal

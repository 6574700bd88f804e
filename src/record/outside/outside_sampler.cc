#include "record/outside/outside_sampler.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <thread>

#include "base/guarded_call.h"
#include "platform/linux/register_layout.h"
#include "platform/posix/cpu_clock.h"
#include "record/program_check.h"

namespace tickwalk::internal {

using namespace std::chrono_literals;

Status OutsideSampler::AttachByPtrace(uint64_t process) {
  std::unique_ptr<OutsideSource> tracer = MakePtraceSource(plan_, tasks_);
  Status status = tracer->Attach(process);
  if (status.ok()) source_ = std::move(tracer);
  return status;
}

Status OutsideSampler::Attach(uint64_t process) {
  if (source_) return source_->Attach(process);
  if (kRegisterLayout.registers.empty())
    return {StatusCode::kUnsupported,
            "sampling from outside is for x86 and AArch64 only"};
  if (plan_.is_source_required && plan_.source != TickSource::kPerf)
    return Refusal(
        "timers and the sender need the agent, so they cannot sample from "
        "outside. Use the source auto");
  const bool needs_perf = plan_.is_source_required || wants_kernel_frames_;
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
  if (has_agents_) return {};
  if (const Status status = Attach(process); !status.ok())
    return {status.code(), "cannot sample from outside: " + status.message()};
  AttachDescendants();
  if (source_->follows_children()) descendants_.reset();
  return {};
}

bool OutsideSampler::RunsAProgramForOutside(uint64_t process) {
  const std::string path = fmt::format("/proc/{}/exe", process);
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0) return false;
  constexpr size_t kMaxPrograms = 4096;
  if (programs_.size() == kMaxPrograms) programs_.clear();
  const auto [known, is_new] = programs_.try_emplace(
      {file.st_dev, file.st_ino, ToNanos(file.st_ctim).count()});
  if (is_new) known->second = NeedsOutsideSampling(path);
  return known->second;
}

void OutsideSampler::AttachDescendants() {
  descendants_->Update();
  std::erase_if(refused_, [this](uint64_t id) {
    return !descendants_->family().contains(id);
  });
  for (const uint64_t id : descendants_->family()) {
    if (id == static_cast<uint64_t>(getpid()) ||
        tasks_.processes().contains(id) || refused_.contains(id) ||
        (has_agents_ && !RunsAProgramForOutside(id)))
      continue;
    // It may have inherited events, and the record of its start be unread.
    if (source_) source_->Poll();
    if (tasks_.processes().contains(id)) continue;
    const Status status = Attach(id);
    if (!tasks_.processes().contains(id)) refused_.insert(id);
    if (!status.ok() && !ReadCodeMappings(id).empty())
      tasks_.Warn("a process was not sampled: " + status.message());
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
      // Among very many processes it looks less often.
      next_search_ =
          now +
          std::max<Nanos>(10ms, 50 * std::min<Nanos>(Clock::now() - now, 2ms));
    }
    // With agents, the session's own polls are often enough.
    if (!has_agents_) next = next_search_;
  }
  if (!source_) return next;
  next = std::min(next, Clock::now() + source_->Poll());
  if (!plan_.is_wall()) return next;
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
  if (!has_agents_) {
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

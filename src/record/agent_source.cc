#include "record/agent_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "platform/linux/seccomp.h"
#include "session/ring_records.h"

namespace tickwalk::internal {

AgentSource::AgentSource(const SamplingPlan& plan, RecordingMemory& memory,
                         AsideReason why_no_agent, OtherProcesses& processes,
                         OutsideSource& outside, EventSink& sink)
    : memory_(memory),
      setup_{memory.name(), why_no_agent},
      processes_(processes),
      outside_(outside),
      sink_(sink),
      ring_(plan, memory.samples(), *this) {
  ring_.takes_ticks = [this](uint64_t process) { return HasAgent(process); };
  // The outside source hears of an exec sooner than a search would, by the
  // mappings.
  outside_.LeaveAlone([this](uint64_t process) {
    return HasAgent(process) &&
           std::ranges::any_of(processes_.CodeOf(process).modules(),
                               [](const auto& entry) {
                                 return entry.second.mapping.path.ends_with(
                                     "/" TICKWALK_AGENT_NAME);
                               });
  });
}

void AgentSource::Follow(uint64_t process, const std::string& program) {
  descendants_.emplace(process);
  if (setup_.why_no_agent != AsideReason::kNone)
    PassOn(process, {setup_.why_no_agent}, program);
}

// An agent describes code before it writes a sample that needs it, so this
// keeps the events in that order too.
void AgentSource::Add(const Event& event) {
  if (!std::holds_alternative<SpanEnded>(event)) ReadDescriptions();
  sink_.Add(event);
}

void AgentSource::ReadDescriptions() {
  class Relay final : public EventSink {
   public:
    explicit Relay(AgentSource& source) : source_(source) {}
    void Add(const Event& event) override {
      if (const auto* module = std::get_if<ModuleDescribed>(&event)) {
        source_.sink_.Add(ModuleDescribed{module->process, module->exec,
                                          module->file, /*is_permanent=*/true});
      } else if (const auto* seen = std::get_if<ProcessSeen>(&event)) {
        source_.sink_.Add(event);
        source_.has_agent_started_ = true;
        source_.starts_.push_back({seen->process, seen->exec, seen->process});
        source_.PresenceOf(seen->process)
            .NoteStart();  // An agent writes this record once it samples.
      } else if (std::holds_alternative<CommandDescribed>(event) ||
                 std::holds_alternative<CodeDescribed>(event)) {
        source_.sink_.Add(event);
      }
    }

   private:
    AgentSource& source_;
  } relay(*this);
  DecodeRecords(memory_.descriptions(), relay);
}

AgentPresence& AgentSource::PresenceOf(uint64_t process) {
  auto& known = processes_.table().processes;
  if (!known.contains(process) || known.at(process).has_ended)
    sink_.Add(ProcessSeen{process});
  return known.at(process).notes.Get<AgentPresence>(process, setup_);
}

bool AgentSource::HasAgent(uint64_t process) {
  ReadDescriptions();
  return PresenceOf(process).is_sampling();
}

void AgentSource::PassOn(uint64_t process, const Absence& absence,
                         const std::optional<std::string>& program) {
  outside_.TakeOver(process, absence.Explain(), program);
  if (ring_.plan().heap_interval == 0) return;
  if (const std::optional<TaskStatus> task = ReadThreadStatus(process))
    sink_.Add(TroubleMet{fmt::format("the heap of {} is not sampled, since {}",
                                     program.value_or(task->name),
                                     absence.Explain())});
}

TimePoint AgentSource::Poll() {
  const uint32_t asked = memory_.asked();
  for (const auto& [process, reason] : memory_.TakeSteppedAside()) {
    if (descendants_) descendants_->SearchSoon();
    if (process != 0) {
      PresenceOf(process).NoteSteppedAside(reason);
      continue;
    }
    for (const auto& [id, known] : processes_.table().processes)
      PresenceOf(id).LookAgain();
  }
  std::vector<uint64_t> passed_on;
  if (descendants_) {
    descendants_->Search([&](uint64_t process) {
      ReadDescriptions();
      if (const std::optional<Absence> absence =
              PresenceOf(process).FindNewAbsence(
                  [this] { ReadDescriptions(); }))
        PassOn(passed_on.emplace_back(process), *absence);
    });
  }
  ReadDescriptions();
  for (const TicksRequested& start : std::exchange(starts_, {}))
    ring_.RequestTicks(start);
  const TimePoint next = ring_.Poll();
  for (const uint64_t process : passed_on) ring_.StopTicksOf(process);
  memory_.Answer(asked);
  if (const TimePoint now = Clock::now(); now >= next_release_) {
    next_release_ = now + std::chrono::milliseconds(500);
    memory_.samples().ReleaseClaims(IsGone);
    memory_.descriptions().ReleaseClaims(IsGone);
  }
  return next;
}

void AgentSource::Flush() {
  ReadDescriptions();
  ring_.Flush();
}

void AgentSource::Close() {
  descendants_.reset();
  ring_.Close();
  // A seccomp filter that its agent has not heard of may forbid stopping a
  // timer.
  const uint32_t own_filters = CountSeccompFilters();
  if (std::ranges::none_of(
          processes_.table().processes, [&](const auto& entry) {
            return !entry.second.has_ended &&
                   PresenceOf(entry.first).is_sampling() &&
                   CountSeccompFilters(
                       fmt::format("/proc/{}/status", entry.first).c_str()) >
                       own_filters;
          }))
    memory_.samples().StopTimers();
  memory_.Answer(memory_.asked());
}

}  // namespace tickwalk::internal

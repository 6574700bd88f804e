#include "record/agent_presence.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "model/text.h"
#include "outside/outside_source.h"
#include "platform/linux/proc_file.h"
#include "record/agent/recording_names.h"
#include "record/program_check.h"

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;

// The loader maps preloaded libraries before all others, but it runs other
// libraries' constructors before the agent's. A wrong guess costs only time: an
// agent that starts later still takes over.
constexpr Nanos kLongestMapping = 50ms;
constexpr Nanos kLongestStart = 2s;

}  // namespace

const char* Absence::Explain() const {
  constexpr const char* kTexts[] = {
      "it has no agent",
      "its environment lacks the variables that load the agent",
      "the agent was not loaded, as with another C library or root folder",
      "it cannot reach the command's memory, from its namespace or as its user",
      "it is in another PID namespace",
      "it has a seccomp filter of its own, or is about to",
      "it has forbidden itself to read the CPU's clock (PR_SET_TSC)",
      "it is built with ThreadSanitizer or MemorySanitizer",
      "its runtime has its own rules for signals",
      "it needs to have only one thread, and the agent's would be a second",
      "it cannot have a timer for each thread (ulimit -i)",
      "timers are refused (--source signal needs none, but can cause EINTR)",
      "its memory is too limited for the agent (ulimit -v or -d)",
      "the limit on file size (ulimit -f) is too low for the agent's memory",
      "the agent could not start in it, for lack of memory or of a thread"};
  static_assert(std::size(kTexts) == static_cast<size_t>(AsideReason::kCount));
  if (is_another_users) return kHasOtherRights;
  if (is_unfit_for_agent)
    return "it is static, or its runtime has its own rules for signals";
  return kTexts[reason < AsideReason::kCount ? static_cast<size_t>(reason) : 0];
}

bool HasOtherRights(uint64_t process) {
  const std::string own = ProcFile("/proc/self/status").ReadAll();
  const std::string other =
      ProcFile(fmt::format("/proc/{}/status", process)).ReadAll();
  return !other.empty() &&
         std::ranges::any_of(
             std::array{"Uid", "Gid", "CapPrm"}, [&](const char* key) {
               return StatusField(own, key) != StatusField(other, key);
             });
}

std::optional<Absence> AgentPresence::FindNewAbsence(
    const std::function<void()>& note_starts) {
  const std::optional<TaskStatus> status = ReadThreadStatus(process_);
  const AsideReason told = std::exchange(seen_.told_reason, AsideReason::kNone);
  if (!status || (status->code_start == 0 && told == AsideReason::kNone))
    return std::nullopt;
  if (status->stack_start != seen_.stack_start || status->name != seen_.name)
    seen_ = {status->stack_start, status->name};
  if (seen_.is_settled && told == AsideReason::kNone) return std::nullopt;
  // Before the look and not after it, so that an agent that starts meanwhile is
  // not lost.
  note_starts();
  const std::optional<Absence> absence =
      told != AsideReason::kNone ? Absence{told} : Look();
  if (!absence) return std::nullopt;
  seen_.is_settled = true;
  seen_.has_agent = false;
  is_sampling_ = false;
  return absence;
}

std::optional<Absence> AgentPresence::Look() {
  const std::vector<MemoryMapping> mappings = ReadMappings(process_);
  if (mappings.empty()) {
    // A program with the agent may also have forbidden others to look into it.
    seen_.is_settled = true;
    return HasOtherRights(process_)
               ? std::optional(Absence{.is_another_users = true})
               : std::nullopt;
  }
  bool has_library = false;
  bool has_memory = false;
  for (const MemoryMapping& mapping : mappings) {
    const std::string name = BaseName(mapping.plain_path());
    has_memory |= name.ends_with(setup_.memory_name);
    // The stand-in has told of a 32-bit process, which nothing can sample.
    seen_.is_settled |= mapping.path.ends_with("/by-cpu/i686.so");
    if (name != TICKWALK_AGENT_NAME) continue;
    has_library = true;
    if (!mapping.rights.starts_with("-w-")) continue;
    Absence absence;
    ReadMemory(process_, mapping.range.begin - 1, &absence.reason, 1);
    absence.is_unfit_for_agent = absence.reason == AsideReason::kRuntime;
    return absence;
  }
  if (seen_.is_settled) return std::nullopt;
  if (!has_library) return LookWithoutAgent();
  seen_.is_settled = seen_.has_agent = has_memory && is_sampling_;
  if (seen_.is_settled || Clock::now() - seen_.since < kLongestStart)
    return std::nullopt;
  return Absence();
}

std::optional<Absence> AgentPresence::LookWithoutAgent() const {
  if (NeedsOutsideSampling(fmt::format("/proc/{}/exe", process_)))
    return Absence{.is_unfit_for_agent = true};
  if (setup_.why_no_agent != AsideReason::kNone)
    return Absence{setup_.why_no_agent};
  const std::string variables =
      '\0' + ProcFile(fmt::format("/proc/{}/environ", process_)).ReadAll();
  for (const char* name : {"LD_PRELOAD", kRecordingVariable}) {
    if (variables.find('\0' + std::string(name) + '=') != std::string::npos)
      continue;
    // The file is also empty during the next exec.
    const std::optional<TaskStatus> status = ReadThreadStatus(process_);
    if (!status || status->code_start == 0 ||
        status->stack_start != seen_.stack_start)
      return std::nullopt;
    return Absence{AsideReason::kNoVariables};
  }
  if (Clock::now() - seen_.since < kLongestMapping) return std::nullopt;
  return Absence{.reason = AsideReason::kNotLoaded,
                 .is_another_users = HasOtherRights(process_)};
}

}  // namespace tickwalk::internal

#include "process/peers.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "platform/linux/proc_file.h"
#include "platform/thread_list.h"
#include "platform/thread_wait.h"
#include "process/proc_files.h"

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;
using Kind = Awaited::Kind;

// A line such as `lock: 1: POSIX ADVISORY WRITE 123 08:01:456 0 EOF`.
bool IsConflictingLock(const Awaited& awaited, std::string_view line) {
  constexpr size_t kFamily = 2, kMode = 4, kFirst = 7, kLast = 8;
  const std::vector<std::string_view> fields = SplitFields(line);
  if (fields.size() <= kLast || fields[0] != "lock:" ||
      (awaited.is_write == 0 && fields[kMode] != "WRITE"))
    return false;
  if (awaited.kind == Kind::kWholeFileLock) return fields[kFamily] == "FLOCK";
  return (fields[kFamily] == "POSIX" || fields[kFamily] == "OFDLCK") &&
         awaited.address <= awaited.last_byte &&
         ToNumber(fields[kFirst]) <= awaited.last_byte &&
         (fields[kLast] == "EOF" || ToNumber(fields[kLast]) >= awaited.address);
}

// The call that the thread is in now, or empty if it runs.
std::string CurrentCall(uint64_t thread) {
  const ThreadWait wait =
      ParseWait(ProcFile(ThreadFilePath(thread, "syscall")).ReadText());
  return wait.is_waiting ? SystemCallName(wait.system_call) : "";
}

bool DescendsFrom(uint64_t process, uint64_t ancestor) {
  constexpr int kMaxGenerations = 64;
  for (int i = 0; i < kMaxGenerations && process > 1 && process != ancestor;
       ++i)
    process = ReadProcessStatus(process).value_or(TaskStatus()).parent;
  return process == ancestor;
}

}  // namespace

bool StandsInTheWay(const Awaited& awaited, std::string_view info) {
  if (awaited.kind == Kind::kSocket) return !info.empty();
  if (awaited.kind == Kind::kPipe) {
    const std::string_view flags = StatusField(info, "flags");
    return !flags.empty() && (ToNumber(flags, 8) & O_ACCMODE) !=
                                 (awaited.is_write != 0 ? O_WRONLY : O_RDONLY);
  }
  while (!info.empty()) {
    if (IsConflictingLock(awaited, TakeUpTo(info, '\n'))) return true;
  }
  return false;
}

// Returns whether there is more than one process. It takes a fiftieth of a CPU
// at most.
bool Peers::ListFiles(TimePoint now) {
  // At first processes are still opening files, and a short run would otherwise
  // get only one listing.
  constexpr Nanos kUnrationed = 50ms;
  const Nanos pause = spent_ + cost_ < kUnrationed ? Nanos() : 50 * cost_;
  if (now - listed_at_ < std::max<Nanos>(10ms, pause)) return !files_.empty();
  spent_ += cost_;
  const Nanos start = OwnCpuTime();
  listed_at_ = now;
  files_.clear();
  sockets_.ForgetConnections();
  std::erase_if(answers_, [now](const auto& entry) {
    return now - entry.second.asked_at > 10s;
  });
  const auto is_alive = [](const auto& entry) {
    return !entry.second.has_ended;
  };
  if (std::ranges::count_if(table_.processes, is_alive) > 1) {
    for (const auto& [id, process] : table_.processes) {
      if (process.has_ended) continue;
      const std::string folder = fmt::format("/proc/{}/fd", id);
      for (const uint64_t descriptor : ListIds(folder))
        files_.emplace(ReadProcLink(fmt::format("{}/{}", folder, descriptor)),
                       OpenFile{id, descriptor});
    }
  }
  cost_ = OwnCpuTime() - start;
  return !files_.empty();
}

std::set<uint64_t> Peers::FindCandidates(const SampleTaken& sample) {
  const Awaited& awaited = *sample.awaited;
  std::string name = awaited.name;
  if (awaited.kind == Kind::kSocket)
    name =
        fmt::format("socket:[{}]",
                    sockets_.Find(sample.process,
                                  ToNumber(name.substr(name.find('[') + 1))));
  // A lock may have changed hands since the wait, unless that still goes on.
  if (awaited.kind >= Kind::kWholeFileLock &&
      !CurrentCall(sample.thread)
           .starts_with(awaited.kind == Kind::kRangeLock ? "fcntl" : "flock"))
    return {};
  std::set<uint64_t> candidates;
  for (auto [file, end] = files_.equal_range(name); file != end; ++file) {
    const auto& [process, descriptor] = file->second;
    if (ReadProcLink(fmt::format("/proc/{}/fd/{}", process, descriptor)) ==
            name &&
        StandsInTheWay(awaited, ProcFile(fmt::format("/proc/{}/fdinfo/{}",
                                                     process, descriptor))
                                    .ReadText()))
      candidates.insert(process);
  }
  return candidates;
}

// A shell keeps the files that it hands to a command. If one process only waits
// for all the others, it stands for them. Otherwise any of them could be the
// one.
uint64_t Peers::Choose(const std::set<uint64_t>& candidates, uint64_t last) {
  constexpr size_t kMaxCandidates = 64;
  if (candidates.size() == 1) return *candidates.begin();
  if (candidates.size() > kMaxCandidates) return 0;
  for (const uint64_t eldest : candidates) {
    if (!std::ranges::all_of(candidates, [eldest](uint64_t other) {
          return DescendsFrom(other, eldest);
        }))
      continue;
    const std::string call = CurrentCall(eldest);
    return call.starts_with("wait") || (call.empty() && eldest == last) ? eldest
                                                                        : 0;
  }
  return 0;
}

Holder Peers::FindHolder(const SampleTaken& sample) {
  const TimePoint now = Clock::now();
  const Awaited& awaited = *sample.awaited;
  const bool has_files = ListFiles(now);
  const std::tuple key(sample.process, awaited.name, awaited.is_write != 0);
  if (!has_files && !answers_.contains(key)) return {};
  Answer& answer = answers_[key];
  const Answer earlier = answer;
  if (answer.asked_at < listed_at_) {
    const Nanos start = OwnCpuTime();
    const std::set<uint64_t> candidates = FindCandidates(sample);
    answer.asked_at = now;
    // Which of a process's own threads would end the wait is not known.
    if (!candidates.empty())
      answer = {candidates.contains(sample.process)
                    ? 0
                    : Choose(candidates, answer.process),
                now, now};
    cost_ += OwnCpuTime() - start;
  }
  // The look that was nearer to the wait counts. One that is far from it says
  // nothing of a lock.
  const TimePoint middle = sample.time - sample.charge.weight / 2;
  const Answer& nearer = std::chrono::abs(earlier.seen_at - middle) <
                                 std::chrono::abs(answer.seen_at - middle)
                             ? earlier
                             : answer;
  const bool is_stale = sample.time - sample.charge.weight >
                        nearer.seen_at + std::max<Nanos>(50ms, 100 * cost_);
  if (nearer.process == 0 || (is_stale && awaited.kind >= Kind::kWholeFileLock))
    return {};
  return {static_cast<uint32_t>(nearer.process), Holder::Kind::kProcess};
}

}  // namespace tickwalk::internal

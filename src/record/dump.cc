#include "record/dump.h"

#include <fmt/format.h>

#include <thread>

#include "base/guarded_call.h"
#include "outside/outside_source.h"
#include "platform/sandbox.h"
#include "process/spare_descriptors.h"
#include "process/truncated_files.h"
#include "record/running_process.h"
#include "session/plans.h"
#include "session/session.h"
#include "views/dump_report.h"

namespace tickwalk::internal {
namespace {

// Long enough for a busy thread to get a tick, and to tell a deadlock from
// locks that are changing hands.
constexpr auto kWatchTime = std::chrono::milliseconds(100);

std::vector<LiveThread> ListLiveThreads(const ProcessTable& table) {
  std::vector<LiveThread> live;
  for (const ThreadId id : table.ListFollowedThreads())
    live.push_back(
        {id, table.threads.at(id).name, table.threads.at(id).process});
  return live;
}

}  // namespace

Status RunDump(const DumpRequest& request, Console& console) {
  CheckSandbox(/*wants_perf_events=*/true);
  SamplingPlan sampling;
  AggregationPlan aggregation;
  RunningProcess subject;
  Status status = MakePlans({.keep_times = true,
                             .clock = ProfileClock::kWall,
                             .symbol_cache_limit = 0},
                            &sampling, &aggregation);
  if (status.ok()) status = subject.Find({request.process});
  if (!status.ok()) return status;
  const auto process = static_cast<uint64_t>(subject.id());
  RaiseDescriptorLimit();
  SurviveTruncatedFiles();
  const auto rules = std::make_unique<RuleBoard>();
  OtherProcesses processes(sampling, *rules, /*keeps_arguments=*/false);
  Session session(aggregation, processes);
  OutsideSource outside(sampling, {.can_do_without_ticks = true}, processes,
                        session);
  session.AddSource(outside);
  if (status = outside.Follow(process); !status.ok()) return status;

  session.SetSampling(true);
  const TimePoint start = Clock::now();
  session.StartWindow(start, std::nullopt);
  for (const TimePoint end = start + kWatchTime; Clock::now() < end;)
    std::this_thread::sleep_until(std::min(session.Poll(), end));
  RawProfile raw = session.TakeWindow(std::nullopt);
  const std::vector<LiveThread> live = ListLiveThreads(processes.table());
  session.Close();
  if (std::ranges::count(live, process, &LiveThread::process) == 0)
    return Refusal(fmt::format("process {} has ended", process));

  const Profile profile = std::move(raw).Name();
  const ProfileData& data = ProfileData::Of(profile);
  const ThreadDump dump = MakeThreadDump(data, process, live);
  if (!console.Print(request.is_json
                         ? WriteJsonDump(data, dump, process)
                         : WriteDump(data, dump, process, request.is_full)))
    return {StatusCode::kIoError, "cannot write to standard output"};
  return {};
}

}  // namespace tickwalk::internal

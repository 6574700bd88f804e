#include "outside/perf_decoder.h"

#include <map>

#include "outside/inherited_events.h"
#include "outside/stillness_check.h"
#include "platform/linux/proc_file.h"

namespace tickwalk::internal {
namespace {

std::vector<void*> KernelFramesOf(const PerfSample& sample) {
  std::vector<void*> frames;
  // All but the first are return addresses.
  for (const uint64_t address : sample.kernel_frames)
    frames.push_back(
        ToPointer(static_cast<uintptr_t>(address) - (frames.empty() ? 0 : 1)));
  return frames;
}

}  // namespace

// A thread's notes.
struct PerfDecoder::Run {
  Run(Nanos period, bool ticks_in_kernel) : account(period, ticks_in_kernel) {}

  RunAccount account;
  // One that is pre-empted, often by the command itself, is not asleep.
  bool is_asleep = true;
  // Set while the last tick's guest frames are in doubt. The account's entries
  // are held back until then.
  std::optional<StillnessCheck> check;
  std::shared_ptr<WalkedStack> checked_stack;
  TimePoint next_search;
  int first_searches = 20;
};

PerfDecoder::Run& PerfDecoder::RunOf(ThreadId thread) {
  return reporter_.FindThread(thread)->notes.Get<Run>(period_,
                                                      ticks_in_kernel_);
}

void PerfDecoder::Decode(std::string_view record, bool is_of_samples,
                         std::optional<GuestRead> read) {
  const RecordHead head = ParseHead(record);
  const bool is_followed = reporter_.FindThread(head.thread) != nullptr;
  switch (head.type) {
    case PERF_RECORD_SAMPLE:
      return AddTick(head, ParseSample(record), std::move(read));
    case PERF_RECORD_SWITCH:
      if (is_followed) AddSwitch(head);
      return;
    case PERF_RECORD_UNTHROTTLE:
      // It comes after the tick that caused the throttling, and before the
      // next.
      if (is_followed) RunOf(head.thread).account.NoteThrottled();
      return;
    case PERF_RECORD_MMAP2:
      if (is_followed)
        reporter_.Emit(
            CodeMapped{head.process, head.thread, ParseMapping(record)});
      return;
    case PERF_RECORD_FORK:
      return AddTask(ParseTask(record), head.thread);
    case PERF_RECORD_EXIT:
      return EndTask(ParseTask(record), head.time);
    case PERF_RECORD_COMM:
      return Rename(ParseTask(record), head);
    case PERF_RECORD_LOST:
      if (is_of_samples) reporter_.WriteLoss(ParseLoss(record));
      findings.has_lost_tasks |= !is_of_samples;
      return Restart(head.time);
  }
}

void PerfDecoder::NoteOnCpu(ThreadId thread, TimePoint time) {
  Run& run = RunOf(thread);
  run.is_asleep = false;
  run.account.Switch(time, /*is_on_cpu=*/true);
}

void PerfDecoder::AddSwitch(const RecordHead& head) {
  if ((head.flags & PERF_RECORD_MISC_SWITCH_OUT) == 0) {
    EndCheck(head.thread, head.time);
    if (Run& run = RunOf(head.thread); run.is_asleep)
      run.account.NoteWakeUp(head.time);
    return NoteOnCpu(head.thread, head.time);
  }
  Run& run = RunOf(head.thread);
  run.is_asleep = (head.flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) == 0;
  run.account.Switch(head.time, /*is_on_cpu=*/false);
  if (run.is_asleep) run.account.NoteSleep(head.time);
  if (run.check) run.check->NoteSwitchOut(head.time, !run.is_asleep);
}

void PerfDecoder::EndCheck(ThreadId thread, TimePoint still_until) {
  Run& run = RunOf(thread);
  if (!run.check) return;
  const std::shared_ptr<WalkedStack> stack = std::move(run.checked_stack);
  if (!std::exchange(run.check, {})->HeldUntil(still_until)) {
    stack->MarkGuestFramesMissing(
        reporter_.processes().CodeOf(reporter_.FindThread(thread)->process));
    findings.ticks_lacking_guest_frames += stack->lacks_guest_frames ? 1 : 0;
  }
  WriteEntries(thread);
}

void PerfDecoder::ForgetTurn(ThreadId thread, TimePoint time) {
  if (reporter_.FindThread(thread) == nullptr) return;
  EndCheck(thread, TimePoint::min());
  RunOf(thread).account.Switch(time, /*is_on_cpu=*/false);
}

void PerfDecoder::Restart(TimePoint time) {
  for (const ThreadId thread :
       reporter_.processes().table().ListFollowedThreads()) {
    EndCheck(thread, TimePoint::min());  // Its next switch may be lost.
    RunOf(thread).account.Restart(time);
  }
}

void PerfDecoder::EndRun(ThreadId thread, TimePoint time) {
  EndCheck(thread, time);
  RunOf(thread).account.End(time);
  WriteEntries(thread);
}

void PerfDecoder::Flush(TimePoint time) {
  for (const ThreadId thread :
       reporter_.processes().table().ListFollowedThreads()) {
    EndCheck(thread, time);
    RunOf(thread).account.Flush(time);
    WriteEntries(thread);
  }
}

void PerfDecoder::WalkSleepers(TimePoint now) {
  constexpr size_t kMostWalks = 4;
  std::multimap<int64_t, ThreadId, std::greater<>> by_wake_ups;
  for (const ThreadId thread :
       reporter_.processes().table().ListFollowedThreads()) {
    const Run& run = RunOf(thread);
    if (!run.check && run.account.WantsSleepingStack(now) &&
        reporter_.Samples(thread))
      by_wake_ups.emplace(run.account.wake_ups(), thread);
  }
  size_t walks = 0;
  for (const auto& [wake_ups, thread] : by_wake_ups) {
    if (++walks > kMostWalks) return;
    const std::optional<ThreadTimes> times = ReadThreadTimes(thread);
    const std::string call =
        ProcFile(ThreadFilePath(thread, "syscall")).ReadText();
    const ThreadWait wait = ParseWait(call);
    if (!times || (!call.empty() && !wait.is_waiting)) continue;
    RunAccount::Stack stack;
    if (!call.empty())
      stack =
          std::make_shared<WalkedStack>(reporter_.WalkWaiting(thread, wait));
    if (ReadThreadTimes(thread).value_or(ThreadTimes()).turns != times->turns)
      continue;
    RunOf(thread).account.AddSleepingStack(stack, times->cpu, now);
    WriteEntries(thread);
  }
}

Nanos PerfDecoder::StartInterval(ThreadId thread, TimePoint time) {
  return reporter_.FindThread(thread) != nullptr
             ? RunOf(thread).account.StartInterval(time)
             : Nanos();
}

void PerfDecoder::WriteEntries(ThreadId thread) {
  const WalkedStack no_frames;
  for (const RunAccount::Entry& entry : RunOf(thread).account.TakeEntries())
    reporter_.Write(thread, entry.stack ? *entry.stack : no_frames, entry.end,
                    entry.charge);
}

// A search slows the thread down. So after the first few, or once it has found
// a caller, it is repeated only now and then.
ThreadId PerfDecoder::ChooseThreadToSearch(TimePoint now) {
  for (const ThreadId thread :
       reporter_.processes().table().ListFollowedThreads()) {
    Run& run = RunOf(thread);
    if (run.is_asleep || now < run.next_search ||
        !run.account.IsInLongCall(now) || !reporter_.Samples(thread))
      continue;
    if (run.account.knows_long_caller() || run.first_searches == 0) {
      run.next_search = now + std::chrono::milliseconds(250);
    } else {
      --run.first_searches;
    }
    return thread;
  }
  return 0;
}

void PerfDecoder::AddTask(const TaskRecord& task, ThreadId creator) {
  // The end of an earlier thread with this id may have been lost.
  reporter_.EndThread(task.thread);
  const Thread* known = reporter_.FindThread(creator);
  reporter_.AddThread(
      {task.process, task.thread, known != nullptr ? known->name : "?",
       task.process != task.parent ? task.parent : 0},
      /*is_new=*/true);
  RunOf(task.thread).account.NoteBirth();
}

void PerfDecoder::EndTask(const TaskRecord& task, TimePoint time) {
  if (task.thread == task.process)
    findings.ended_processes.push_back(task.process);
  if (reporter_.FindThread(task.thread) == nullptr) return;
  EndRun(task.thread, time);
  reporter_.EndThread(task.thread, time,
                      RunOf(task.thread).account.UnsampledAt(time));
}

void PerfDecoder::Rename(const TaskRecord& task, const RecordHead& head) {
  if ((head.flags & PERF_RECORD_MISC_COMM_EXEC) == 0)
    return reporter_.Emit(ThreadRenamed{task.thread, task.name});
  if (Thread* thread = reporter_.FindThread(task.thread)) {
    EndRun(task.thread, head.time);
    thread->notes.Erase<Run>();  // Its stacks are the old program's.
  }
  reporter_.Exec(task.process, task.name);
  RunOf(task.process).account.NoteBirth();
  NoteOnCpu(task.process, head.time);
}

// Resets `read` if it is of no use.
WalkedStack PerfDecoder::Walk(const RecordHead& head, const PerfSample& sample,
                              std::optional<GuestRead>& read) {
  OtherProcesses& processes = reporter_.processes();
  const uint64_t process = reporter_.FindThread(head.thread)->process;
  // The reader had not heard of the latest mappings. Its walk still holds if
  // they make no difference.
  if (!read || !processes.CodeOf(process).IsSharedAs(*read->code)) {
    WalkedStack stack =
        processes.Walk(process, head.thread, sample.ToSnapshot());
    if (!read || stack.end != read->stack.end ||
        !std::ranges::equal(stack.places, read->stack.places, {},
                            &FramePlace::sp, &FramePlace::sp)) {
      read.reset();
      return stack;
    }
  }
  read->stack.program = processes.ProgramOf(process, 0);
  return std::move(read->stack);
}

void PerfDecoder::AddTick(const RecordHead& head, const PerfSample& sample,
                          std::optional<GuestRead> read) {
  if (sample.has_other_word_size)
    reporter_.Warn(
        "a process of another word size was not sampled. Record it with a "
        "build of tickwalk for its own");
  if (!sample.registers) return;
  if (reporter_.FindThread(head.thread) ==
      nullptr) {  // The record of its start was lost.
    const std::optional<TaskStatus> status = ReadThreadStatus(head.thread);
    if (!status || status->state == 'Z') return;
    reporter_.AddThread({head.process, head.thread, status->name},
                        /*is_new=*/false);
    reporter_.ReadProcess(head.process, head.thread);
  }
  Run& run = RunOf(head.thread);
  // Records were lost, or it has not left the CPU since its last tick.
  EndCheck(head.thread, TimePoint::min());
  // Another source has charged the time so far.
  if (!reporter_.Samples(head.thread)) return run.account.Restart(head.time);

  ProcessCode& code =
      reporter_.processes().CodeOf(reporter_.FindThread(head.thread)->process);
  const auto stack = std::make_shared<WalkedStack>(Walk(head, sample, read));
  findings.guest_ticks += code.guests().has_readable() ? 1 : 0;
  findings.ticks_lacking_guest_frames += stack->lacks_guest_frames ? 1 : 0;
  const bool is_cut =
      stack->end > WalkEnd::kFrameLimit && sample.fills_its_room;
  if (is_cut || stack->bytes_used > InheritedEvents::kShortCopy / 2) {
    findings.has_deep_stacks = true;
  } else {
    ++findings.shallow_stacks;
  }
  stack->kernel_frames = KernelFramesOf(sample);

  const uintptr_t pc = sample.registers->pc;
  run.is_asleep = false;
  run.account.AddTick({stack, pc, head.time,
                       !ticks_in_kernel_ && code.FollowsSystemCall(pc),
                       head.is_in_kernel()});
  if (!read) return WriteEntries(head.thread);
  run.check.emplace(head.time, head.is_in_kernel(), read->start, read->end);
  run.checked_stack = stack;
}

}  // namespace tickwalk::internal

#include "outside/perf_decoder.h"

#include "outside/inherited_events.h"

namespace tickwalk::internal {
namespace {

void AddKernelFrames(std::span<const uint64_t> frames, WalkedStack& stack) {
  // Each is marked like a signal's frame, so that the pc that follows the
  // last is not taken for a return address.
  stack.kinds.insert(stack.kinds.begin(), frames.size(), FrameKind::kSignal);
  stack.frames.insert(stack.frames.begin(), frames.size(), nullptr);
  for (size_t i = 0; i < frames.size(); ++i)
    stack.frames[i] =
        ToPointer(static_cast<uintptr_t>(frames[i]) - (i > 0 ? 1 : 0));
}

}  // namespace

// A thread's notes.
struct PerfDecoder::Run {
  Run(Nanos period, bool ticks_in_kernel) : account(period, ticks_in_kernel) {}

  RunAccount account;
  bool is_asleep =
      true;  // One that is pre-empted, often by the command itself, is not.
  TimePoint next_search;
  int first_searches = 20;
};

PerfDecoder::Run& PerfDecoder::RunOf(ThreadId thread) {
  return reporter_.FindThread(thread)->notes.Get<Run>(period_,
                                                      ticks_in_kernel_);
}

void PerfDecoder::Decode(std::string_view record, bool is_of_samples) {
  const RecordHead head = ParseHead(record);
  const bool is_followed = reporter_.FindThread(head.thread) != nullptr;
  switch (head.type) {
    case PERF_RECORD_SAMPLE:
      return AddTick(head, ParseSample(record));
    case PERF_RECORD_SWITCH:
      if (!is_followed) return;
      if ((head.flags & PERF_RECORD_MISC_SWITCH_OUT) == 0)
        return NoteOnCpu(head.thread, head.time);
      RunOf(head.thread).is_asleep =
          (head.flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) == 0;
      return RunOf(head.thread).account.Switch(head.time, /*is_on_cpu=*/false);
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

void PerfDecoder::Restart(TimePoint time) {
  for (const ThreadId thread :
       reporter_.processes().table().ListFollowedThreads())
    RunOf(thread).account.Restart(time);
}

void PerfDecoder::Flush(TimePoint time) {
  for (const ThreadId thread :
       reporter_.processes().table().ListFollowedThreads()) {
    RunOf(thread).account.Flush(time);
    WriteEntries(thread);
  }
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
}

void PerfDecoder::EndTask(const TaskRecord& task, TimePoint time) {
  if (task.thread == task.process)
    findings.ended_processes.push_back(task.process);
  if (reporter_.FindThread(task.thread) == nullptr) return;
  RunAccount& account = RunOf(task.thread).account;
  account.Flush(time);
  WriteEntries(task.thread);
  reporter_.EndThread(task.thread, time, account.UnchargedAt(time));
}

void PerfDecoder::Rename(const TaskRecord& task, const RecordHead& head) {
  if ((head.flags & PERF_RECORD_MISC_COMM_EXEC) == 0)
    return reporter_.Emit(ThreadRenamed{task.thread, task.name});
  if (Thread* thread = reporter_.FindThread(task.thread)) {
    RunOf(task.thread).account.Flush(head.time);
    WriteEntries(task.thread);
    thread->notes.Erase<Run>();  // Its stacks are the old program's.
  }
  reporter_.Exec(task.process, task.name);
  NoteOnCpu(task.process, head.time);
}

void PerfDecoder::AddTick(const RecordHead& head, const PerfSample& sample) {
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
  // Another source has charged the time so far.
  if (!reporter_.Samples(head.thread)) return run.account.Restart(head.time);

  const uint64_t process = reporter_.FindThread(head.thread)->process;
  const uintptr_t sp = sample.registers->Get(Cpu::kSp).value_or(0);
  const size_t size = sp % kWordSize == 0 ? sample.stack.size() : 0;
  const auto stack = std::make_shared<WalkedStack>(
      reporter_.processes().Walk(process, head.thread,
                                 {*sample.registers,
                                  {{sp, sp + size}, sample.stack.data()},
                                  sample.frame_chain}));
  const bool is_cut =
      stack->end > WalkEnd::kFrameLimit && sample.fills_its_room;
  if (is_cut || stack->bytes_used > InheritedEvents::kShortCopy / 2) {
    findings.has_deep_stacks = true;
  } else {
    ++findings.shallow_stacks;
  }
  AddKernelFrames(sample.kernel_frames, *stack);

  const uintptr_t pc = sample.registers->pc;
  run.is_asleep = false;
  run.account.AddTick(
      {stack, pc, head.time,
       !ticks_in_kernel_ &&
           reporter_.processes().CodeOf(process).FollowsSystemCall(pc),
       (head.flags & PERF_RECORD_MISC_CPUMODE_MASK) ==
           PERF_RECORD_MISC_KERNEL});
  WriteEntries(head.thread);
}

}  // namespace tickwalk::internal

#include "outside/outside_reporter.h"

#include "outside/outside_thread_view.h"

namespace tickwalk::internal {
namespace {

struct OwedRunnableTime {  // A thread's note.
  Nanos time{};
};

}  // namespace

void OutsideReporter::AddThread(const ThreadStarted& start, bool is_new) {
  if (FindThread(start.thread) != nullptr) return;
  Emit(start);
  if (!options_.is_wall()) return;
  FindThread(start.thread)->notes.Get<OwedRunnableTime>();
  watcher_.Watch(start.thread, options_.period,
                 is_new ? std::optional(Nanos()) : std::nullopt,
                 ViewOutsideThread(start.thread, *this));
}

void OutsideReporter::EndThread(ThreadId id, TimePoint time,
                                std::optional<Nanos> uncharged) {
  const Thread* thread = FindThread(id);
  if (thread == nullptr) return;
  watcher_.Forget(id);
  if (Samples(id)) {
    Emit(ThreadCounted{thread->process, 0, id, thread->name, time,
                       uncharged && is_sampling_
                           ? std::optional(thread->balance.sampled + *uncharged)
                           : std::nullopt});
  }
  Emit(ThreadEnded{id});
}

void OutsideReporter::Exec(uint64_t process, std::string_view name) {
  // The thread that called exec has taken the process's id, and the others are
  // gone.
  AddThread({process, process, std::string(name)}, /*is_new=*/false);
  for (const ThreadId thread :
       std::set(FindProcess(process)->followed_threads)) {
    if (thread != process) EndThread(thread);
  }
  Emit(ThreadRenamed{process, name});
  Emit(ExecCalled{process, name});
}

void OutsideReporter::ReadProcess(uint64_t process, ThreadId through) {
  std::vector<CodeMapping> mappings = ReadCodeMappings(through);
  // Any thread may have ended by now, even the first, and then shows nothing.
  if (mappings.empty()) {
    for (const ThreadId other : ListThreadsOf(process)) {
      mappings = ReadCodeMappings(through = other);
      if (!mappings.empty()) break;
    }
  }
  Emit(ArgumentsRead{process, through, ReadArguments(through)});
  for (CodeMapping& mapping : mappings)
    Emit(CodeMapped{process, through, std::move(mapping)});
}

bool OutsideReporter::Samples(ThreadId id) {
  const Thread* thread = FindThread(id);
  return thread != nullptr &&
         !(is_sampled_otherwise && is_sampled_otherwise(thread->process));
}

WalkedStack OutsideReporter::WalkWaiting(ThreadId id, const ThreadWait& wait) {
  RegisterFile registers;
  registers.pc = wait.pc;
  registers.Set(Cpu::kSp, wait.sp);
  return processes_.Walk(FindThread(id)->process, id,
                         {.registers = registers, .is_still = true});
}

void OutsideReporter::Write(ThreadId id, const WalkedStack& stack,
                            TimePoint end, Charge charge,
                            const Awaited* awaited, Holder holder) {
  if (!is_sampling_ || charge.weight <= Nanos() || !Samples(id)) return;
  const Thread& thread = *FindThread(id);
  SampleTaken sample = {.process = thread.process,
                        .program = stack.program ? &stack.program : nullptr,
                        .thread = id,
                        .time = end,
                        .charge = charge,
                        .end = stack.end,
                        .frames = stack.frames,
                        .kinds = stack.kinds.data(),
                        .labels = stack.labels,
                        .guest_frames = stack.guest_frames,
                        .kernel_frames = stack.kernel_frames,
                        .awaited = awaited,
                        .holder = holder};
  Emit(sample);
  has_written_ = true;
  // Runnable time is written a period at a time, like ticks.
  const auto* owed = thread.notes.Find<OwedRunnableTime>();
  if (IsOffCpu(charge.state) || owed == nullptr || owed->time < options_.period)
    return;
  sample.time -= charge.weight;
  sample.charge = {TakeOwedTime(id), ThreadState::kRunnable,
                   /*is_estimated=*/true};
  Emit(sample);
}

void OutsideReporter::WriteLoss(uint64_t samples) {
  if (is_sampling_)
    Emit(SamplesLost{samples, static_cast<int64_t>(samples) * options_.period});
}

void OutsideReporter::OweRunnableTime(ThreadId id, Nanos time) noexcept {
  if (const Thread* thread = FindThread(id); thread != nullptr && is_sampling_)
    thread->notes.Find<OwedRunnableTime>()->time += time;
}

Nanos OutsideReporter::TakeOwedTime(ThreadId id) noexcept {
  const Thread* thread = FindThread(id);
  return thread != nullptr
             ? std::exchange(thread->notes.Find<OwedRunnableTime>()->time, {})
             : Nanos();
}

}  // namespace tickwalk::internal

#include "record/agent/agent.h"

#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "base/guarded_call.h"
#include "guests/own_guest.h"
#include "platform/fork_local.h"
#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"
#include "platform/posix/errno_saver.h"
#include "platform/posix/host_action.h"
#include "platform/thread.h"
#include "record/agent/command_link.h"
#include "record/agent/host_limits.h"
#include "record/recording_header.h"
#include "runtime/own_thread.h"
#include "sampling/heap_sampler.h"
#include "sampling/linked_runtime.h"
#include "sampling/process_sampler.h"
#include "sampling/sample_record.h"
#include "sampling/span_listeners.h"
#include "sampling/tick_sender.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {
namespace {

// Nothing here is ever destroyed: ticks go on until the process ends.
constinit RecordingHeader* recording = nullptr;
constinit uint32_t exec_number = 0;
constinit uint32_t parent_id = 0;
constinit std::optional<SampleBuffer> descriptions;
constinit PostedRules posted_rules;
constinit ProcessSampler* sampler = nullptr;
constinit HeapSampler* heap_sampler = nullptr;
constinit bool sees_malloc = false;
constinit std::atomic<pid_t> sampled_process{0};
constinit HostLimits limits;
constinit std::atomic<bool> has_stepped_aside{false};
constinit Immortal<ForkLocal<std::mutex>> stopping;

// The program's threads that have not ended, with those that are being started.
constinit std::atomic<int> host_threads{0};

// A process whose main thread has called pthread_exit ends with its last
// thread, so the sender must not outlive that one.
void CountThreadEnd() {
  static constinit std::atomic<void (*)(ThreadRecord&)> retire{nullptr};
  constexpr auto kAtExit = +[](ThreadRecord& ending) {
    if (has_stepped_aside.load()) return;
    const HeapIgnored not_the_hosts;
    retire.load()(ending);
    if (host_threads.fetch_sub(1) == 1 && IsAgentsOwnProcess() &&
        SenderThreadId() != 0) {
      const std::lock_guard lock(*stopping.value.Peek());
      sampler->Stop();
    }
  };
  ThreadRecord* own = OwnThreadRecord();
  if (own == nullptr || own->at_exit == nullptr) {
    ForgetExpectedThread();
  } else if (own->at_exit != kAtExit) {
    retire.store(std::exchange(own->at_exit, kAtExit));
  }
}

bool IsRecordingOpen() {
  return recording->layout.SamplesIn(recording).state() !=
         SampleBuffer::State::kClosed;
}

// Ids from another namespace would mean other threads to the command.
bool IsInCommandsNamespace() {
  const uint64_t pid_namespace = PidNamespace();
  return pid_namespace == 0 || pid_namespace == recording->pid_namespace;
}

// Whether the program is of a runtime that has its own rules for signals.
bool RuntimeOwnsSignals() {
  const auto look_at_program = [](dl_phdr_info* program, size_t, void*) {
    for (const auto& segment :
         std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      const bool is_notes = segment.p_type == PT_NOTE;
      if (!is_notes &&
          (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0))
        continue;
      const std::string_view bytes(
          ToPointer<const char>(program->dlpi_addr + segment.p_vaddr),
          segment.p_filesz);
      for (size_t number = 0; number < kRuntimeCount; ++number) {
        const auto has_built = RuntimeAt(number).has_built_segment;
        if (has_built != nullptr && has_built(bytes, is_notes)) return 1;
      }
    }
    return -1;
  };
  return dl_iterate_phdr(look_at_program, nullptr) == 1;
}

SamplingPlan OwnPlan() {
  SamplingPlan plan = {recording->options};
  plan.process = static_cast<uint32_t>(getpid());
  plan.exec = exec_number;
  plan.parent = parent_id;
  plan.descriptions = &*descriptions;
  // The sender could interrupt system calls, so it is no fallback here.
  plan.is_source_required = true;
  plan.wake_reader = [](void*) { WakeCommand(*recording); };
  // Few threads need their perf event at birth. Each one's time is known at its
  // end, and those with ticks can stand for the rest.
  plan.welcome_interval = 8 * plan.period;
  return plan;
}

// With `only`, just the module whose code has that address.
void DescribeModules(uintptr_t only = 0) {
  uint64_t version = 0;
  std::vector<ModuleFile> files;
  ListModuleFiles(&version, &files);
  const SamplingPlan plan = OwnPlan();
  int patience_ms = 200;
  for (const ModuleFile& file : files) {
    if (only != 0 && !file.code.Contains(only)) continue;
    while (!WriteModuleRecord(*descriptions, plan, file) && --patience_ms > 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void DescribeCommand() {
  // A compiler's or a linker's files can come after many options.
  constexpr size_t kMaxSize = 24 << 10;
  std::string text(PATH_MAX, '\0');
  const bool has_folder = getcwd(text.data(), text.size()) != nullptr;
  text.resize(has_folder ? text.find('\0') : 0);
  text += '\0' + ProcFile("/proc/self/cmdline").ReadAll();
  WriteCommandRecord(*descriptions, OwnPlan(),
                     std::string_view(text).substr(0, kMaxSize));
}

void UnblockTicks() {
  // If the host handles the signal itself, it blocked it on purpose.
  if (IsHandler(*HostAction(kAgentSignal))) return;
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, kAgentSignal);
  pthread_sigmask(SIG_UNBLOCK, &ticks, nullptr);
}

// The program's own streams are not the agent's to write to.
void Report(const Status& status) {
  if (!status.ok() && recording != nullptr &&
      recording->failures.fetch_add(1) == 0) {
    status.message().copy(recording->first_failure,
                          sizeof recording->first_failure - 1);
  }
}

AsideReason CheckLimits(int threads) {
  const bool has_sender = recording != nullptr &&
                          (recording->options.is_wall() ||
                           recording->options.source == TickSource::kSignal);
  return limits.Check(static_cast<uint64_t>(std::max(threads - 1, 0)) +
                      (has_sender ? 1 : 0));
}

void StartHeapSampling() {
  const HeapLink* link = current_heap_link.load();
  if (link == nullptr) {
    WriteHeapRecord(recording->layout.SamplesIn(recording), OwnPlan(),
                    HeapNews::kStartedWithoutWrappers);
    return;
  }
  heap_sampler =
      new HeapSampler(*link, OwnPlan(), recording->layout.SamplesIn(recording));
  // It fails only if the program has many profilers of its own.
  if (!heap_sampler->Start(sees_malloc).ok()) heap_sampler->Abandon();
}

AsideReason StartSampling() {
  const HeapIgnored not_the_hosts;
  posted_rules = {&recording->layout.RulesIn(recording),
                  static_cast<uintptr_t>(getpid())};
  own_posted_rules.store(&posted_rules, std::memory_order_release);
  stopping.value.Get();
  parent_id = static_cast<uint32_t>(getppid());
  std::unique_ptr<ProcessSampler> started;
  const Status status = StartProcessSampler(
      OwnPlan(), recording->layout.SamplesIn(recording), &started);
  if (!status.ok())
    return status.code() == StatusCode::kUnsupported ? AsideReason::kTimers
                                                     : AsideReason::kFailure;
  if (!started->IsTicking(CurrentThreadId())) return AsideReason::kTimers;
  sampler = started.release();
  host_threads.store(1);
  CountThreadEnd();
  sampled_process.store(getpid());
  WriteThreadRecord(*descriptions, OwnPlan(), /*is_ending=*/false);
  UnblockTicks();
  if (recording->options.heap_interval != 0) StartHeapSampling();
  return AsideReason::kNone;
}

void StayAside(AsideReason reason) {
  has_stepped_aside.store(true);
  IgnoreForks();
  ShowSteppingAside(reason);
}

// Runs a step that says why the process cannot be sampled, or kNone.
AsideReason Attempt(AsideReason (*step)()) {
  AsideReason reason = AsideReason::kFailure;
  static_cast<void>(GuardedCall([&] {
    reason = step();
    return Status();
  }));
  if (reason != AsideReason::kNone) StayAside(reason);
  return reason;
}

void RestartInChild() {
  if (has_stepped_aside.load()) return;
  const ErrnoSaver errno_saver;
  const AsideReason reason = Attempt([] {
    // A child that sees its parent by the same id is in the same namespace, and
    // that is far quicker to ask.
    const bool knows_parent =
        sampled_process.exchange(0) == getppid() && getppid() != 0;
    if (!IsRecordingOpen()) return AsideReason::kNone;
    return knows_parent || IsInCommandsNamespace() ? StartSampling()
                                                   : AsideReason::kNamespace;
  });
  if (reason != AsideReason::kNone) TellOfSteppingAside(*recording, 0, reason);
}

AsideReason Start() {
  // A sanitizer would report what the agent does next, so ask first.
  if (HasInterceptingSanitizer()) return AsideReason::kSanitizer;
  if (RuntimeOwnsSignals()) return AsideReason::kRuntime;
  AsideReason reason = CheckVariables();
  if (reason != AsideReason::kNone) return reason;
  limits = HostLimits::Read();
  if (reason = CheckLimits(1); reason != AsideReason::kNone) return reason;
  recording = MapRecording();
  if (recording == nullptr) return AsideReason::kUnreachable;
  if (!IsRecordingOpen()) return AsideReason::kNone;
  if (!IsInCommandsNamespace()) return AsideReason::kNamespace;
  if (reason = CheckLimits(1); reason != AsideReason::kNone) return reason;

  wants_rule_cache_touched.store(false);
  exec_number = recording->execs.fetch_add(1) + 1;
  descriptions = recording->layout.DescriptionsIn(recording);
  DescribeModules();
  DescribeCommand();
  FindOwnGuests();
  if (const HeapLink* link =
          recording->options.heap_interval != 0 ? FindHeapWrappers() : nullptr)
    sees_malloc = link->sees_malloc();
  reason = StartSampling();
  // Registered after the core's fork handlers, so it runs once they have undone
  // the parent's sampling.
  if (reason == AsideReason::kNone)
    pthread_atfork(nullptr, nullptr, RestartInChild);
  return reason;
}

[[gnu::constructor]] void StartAgent() {
  const ErrnoSaver errno_saver;
  Attempt(Start);
}

// The program may have sandboxed itself unseen, so this makes only the system
// calls of a tick, and getpid.
[[gnu::destructor]] void ChargeLastTime() {
  const ErrnoSaver errno_saver;
  if (!IsAgentsOwnProcess()) return;
  const CancellationDisabled no_cancellation;
  sampler->ChargeWaits();
  WriteThreadRecord(recording->layout.SamplesIn(recording), OwnPlan(),
                    /*is_ending=*/true);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void TICKWALK_LINK_FUNCTION(
    const LinkedRuntime* runtime) {
  AddLinkedRuntime(runtime);
}

extern "C" [[gnu::visibility("default")]] void TICKWALK_SPAN_FUNCTION(
    const EndedSpan* span) {
  if (ThreadRecord* thread = IsAgentActive() ? OwnThreadRecord() : nullptr)
    SpanListener::TellAll(*thread, *span);
}

bool IsAgentActive() noexcept { return sampled_process.load() != 0; }
bool IsAgentsOwnProcess() noexcept {
  return IsAgentActive() && sampled_process.load() == getpid();
}

void StepAside(AsideReason reason) noexcept {
  if (!IsAgentsOwnProcess()) return;
  const ErrnoSaver errno_saver;
  const CancellationDisabled no_cancellation;
  const std::lock_guard lock(*stopping.value.Peek());
  if (!IsAgentActive()) return;
  StayAside(reason);
  if (heap_sampler != nullptr) heap_sampler->Abandon();
  // The command's perf events must end before the handler is removed. By then
  // it has also attached from outside, so no time goes unsampled.
  if (IsRecordingOpen()) {
    TellOfSteppingAside(*recording, static_cast<uint32_t>(getpid()), reason);
    AwaitCommand(*recording);
  }
  const ThreadId sender = SenderThreadId();
  sampler->Stop();
  sampled_process.store(0);
  // The kernel still counts a thread for a moment after it has been joined.
  while (sender != 0 && ThreadExists(sender)) std::this_thread::yield();
}

void LeaveHostItsOnlyThread() noexcept {
  if (IsAgentActive() && SenderThreadId() != 0)
    StepAside(AsideReason::kNeedsOneThread);
}

bool ExpectThread(uintptr_t routine) noexcept {
  if (!IsAgentActive()) return false;
  if (const AsideReason reason = CheckLimits(host_threads.fetch_add(1) + 1);
      reason != AsideReason::kNone) {
    StepAside(reason);
    return false;
  }
  const ErrnoSaver errno_saver;
  const HeapIgnored not_the_hosts;
  // Nearly every stack passes through a runtime's library, and a permanent
  // module is far cheaper to walk.
  Report(GuardedCall([routine] {
    if (FindOwnGuestAround(routine)) {
      DescribeModules(routine);
      MakeModulePermanent(routine);
    }
    return Status();
  }));
  return true;
}

void ForgetExpectedThread() noexcept { host_threads.fetch_sub(1); }

void AdoptThread() noexcept {
  if (has_stepped_aside.load()) return;
  const ErrnoSaver errno_saver;
  const HeapIgnored not_the_hosts;
  RegisterThread();
  CountThreadEnd();
  if (!sampler->IsTicking(CurrentThreadId()))
    return StepAside(AsideReason::kTimers);
  // Libraries often start their workers with every signal blocked.
  UnblockTicks();
}

// A program may delete a library, or close its only descriptor, as soon as it
// is loaded. After that only root could open the file. So the command gets to
// open it first, once for each library.
void AnnounceLibrary(uintptr_t address) noexcept {
  if (!IsAgentActive() || !IsRecordingOpen() ||
      AddressSpace::Own().permanent_modules.Find(address) != nullptr)
    return;
  const ErrnoSaver errno_saver;
  const HeapIgnored not_the_hosts;
  RefreshModules();
  Module module;
  if (!FindUnloadableModule(address, &module)) return;
  Report(GuardedCall([address] {
    FindOwnGuestsInNewLibrary(address);
    return Status();
  }));
  // The shared buffer remembers only those with a build id. The loader's lock
  // guards this.
  static constinit uintptr_t announced[64] = {};
  if (std::exchange(
          announced[MixHash(0, module.identity) % std::size(announced)],
          module.identity) != module.identity &&
      WriteLibraryRecord(
          recording->layout.SamplesIn(recording), OwnPlan(),
          {module.code.begin, module.code.end, module.base, module.identity}))
    AwaitCommand(*recording);
}

AddressRange SharedMemory() noexcept {
  if (recording == nullptr) return {};
  return {ToAddress(recording),
          ToAddress(recording) + recording->layout.bytes()};
}

}  // namespace tickwalk::internal

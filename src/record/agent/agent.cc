#include "record/agent/agent.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "base/guarded_call.h"
#include "guests/own_guest.h"
#include "platform/linux/proc_file.h"
#include "platform/posix/errno_saver.h"
#include "platform/posix/host_action.h"
#include "record/recording_header.h"
#include "runtime/own_thread.h"
#include "sampling/linked_runtime.h"
#include "sampling/process_sampler.h"
#include "sampling/sample_record.h"
#include "sampling/tick_sender.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {
namespace {

// Nothing here is ever destroyed: ticks go on until the process ends.
constinit RecordingHeader* recording = nullptr;
constinit uint32_t image = 0;
constinit std::optional<SampleBuffer> descriptions;
constinit PostedRules posted_rules;
constinit ProcessSampler* sampler = nullptr;
constinit std::atomic<pid_t> sampled_process{0};

// The program's threads that have not ended, with those that are being started.
constinit std::atomic<int> host_threads{0};

// A process whose main thread has called pthread_exit ends with its last
// thread, so the sender must not outlive that one.
void CountThreadEnd() {
  static constinit std::atomic<void (*)(ThreadRecord&)> retire{nullptr};
  constexpr auto kAtExit = +[](ThreadRecord& ending) {
    retire.load()(ending);
    if (host_threads.fetch_sub(1) == 1 && IsAgentsOwnProcess() &&
        SenderThreadId() != 0)
      sampler->Stop();
  };
  ThreadRecord* own = OwnThreadRecord();
  if (own == nullptr || own->at_exit == nullptr) {
    ExpectThreads(-1);
  } else if (own->at_exit != kAtExit) {
    retire.store(std::exchange(own->at_exit, kAtExit));
  }
}

RecordingHeader* MapRecording() {
  const char* variable = std::getenv(kRecordingVariable);
  const std::string_view value = variable != nullptr ? variable : "";
  const std::string path(value.substr(0, value.find(' ')));
  char link[128];
  const ssize_t size = readlink(path.c_str(), link, sizeof link);
  if (size <= 0 ||
      value != path + ' ' + std::string(link, static_cast<size_t>(size)))
    return nullptr;
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  flock(file, LOCK_SH);  // It tells the command that this process still runs.
  void* memory = mmap(nullptr, static_cast<size_t>(lseek(file, 0, SEEK_END)),
                      PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  auto* header = static_cast<RecordingHeader*>(memory);
  return memory != MAP_FAILED &&
                 std::string_view(header->version) == TICKWALK_VERSION
             ? header
             : nullptr;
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

// Go's linker leaves a note whose owner is "Go". The command samples such a
// program from outside.
bool IsInGoProgram() {
  const auto look_at_program = [](dl_phdr_info* program, size_t, void*) {
    using namespace std::string_view_literals;
    for (const auto& segment :
         std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      if (segment.p_type != PT_NOTE) continue;
      // The note's type is 4, and comes just before the owner.
      const std::string_view notes(
          ToPointer<const char>(program->dlpi_addr + segment.p_vaddr),
          segment.p_filesz);
      if (notes.find("\4\0\0\0Go\0\0"sv) != std::string_view::npos) return 1;
    }
    return -1;
  };
  return dl_iterate_phdr(look_at_program, nullptr) == 1;
}

SamplingPlan OwnPlan() {
  SamplingPlan plan = recording->plan;
  plan.process = static_cast<uint32_t>(getpid());
  plan.image = image;
  plan.descriptions = &*descriptions;
  plan.filter = nullptr;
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

void UnblockTicks() {
  // If the host handles the signal itself, it blocked it on purpose.
  if (IsHandler(*HostAction(kAgentSignal))) return;
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, kAgentSignal);
  pthread_sigmask(SIG_UNBLOCK, &ticks, nullptr);
}

Status StartSampling() {
  posted_rules = {&recording->layout.RulesIn(recording),
                  static_cast<uintptr_t>(getpid())};
  own_posted_rules.store(&posted_rules, std::memory_order_release);
  std::unique_ptr<ProcessSampler> started;
  if (Status status = StartProcessSampler(
          OwnPlan(), recording->layout.SamplesIn(recording), &started);
      !status.ok())
    return status;
  sampler = started.release();
  if (sampler->plan().source != recording->plan.source)
    recording->other_source.store(sampler->plan().source);
  host_threads.store(1);
  CountThreadEnd();
  sampled_process.store(getpid());
  UnblockTicks();
  return {};
}

// The program's own streams are not the agent's to write to.
void Report(const Status& status) {
  if (!status.ok() && recording->failures.fetch_add(1) == 0) {
    status.message().copy(recording->first_failure,
                          sizeof recording->first_failure - 1);
  }
}

void RestartInChild() {
  const ErrnoSaver errno_saver;
  // A child that sees its parent by the same id is in the same namespace, and
  // that is far quicker to ask.
  const bool knows_parent =
      sampled_process.exchange(0) == getppid() && getppid() != 0;
  if (!IsRecordingOpen() || !(knows_parent || IsInCommandsNamespace())) return;
  WriteThreadRecord(recording->layout.SamplesIn(recording), OwnPlan(), {});
  Report(GuardedCall(StartSampling));
}

Status Start() {
  recording = MapRecording();
  if (recording == nullptr || !IsRecordingOpen() || !IsInCommandsNamespace() ||
      IsInGoProgram())
    return {};
  wants_rule_cache_touched.store(false);
  image = recording->images.fetch_add(1) + 1;
  descriptions = recording->layout.DescriptionsIn(recording);
  DescribeModules();
  WriteCommandRecord(*descriptions, OwnPlan(),
                     ProcFile("/proc/self/cmdline").ReadText());
  FindOwnGuest();
  Status status = StartSampling();
  // Registered after the core's fork handlers, so it runs once they have undone
  // the parent's sampling.
  if (status.ok()) pthread_atfork(nullptr, nullptr, RestartInChild);
  return status;
}

[[gnu::constructor]] void StartAgent() {
  const ErrnoSaver errno_saver;
  const Status status = GuardedCall(Start);
  if (recording != nullptr) Report(status);
}

[[gnu::destructor]] void ChargeLastTime() {
  const ErrnoSaver errno_saver;
  if (!IsAgentsOwnProcess()) return;
  sampler->ChargeWaits();
  WriteThreadRecord(recording->layout.SamplesIn(recording), OwnPlan(),
                    SampledThreadName());
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void TICKWALK_LINK_FUNCTION(
    const LinkedRuntime* runtime) {
  AddLinkedRuntime(runtime);
}

bool IsAgentActive() noexcept { return sampled_process.load() != 0; }
bool IsAgentsOwnProcess() noexcept {
  return sampled_process.load() == getpid();
}

// Nearly every stack of a JVM passes through its library, and a permanent
// module is far cheaper to walk.
void LookForGuestAround(uintptr_t thread_routine) noexcept {
  const ErrnoSaver errno_saver;
  Report(GuardedCall([thread_routine] {
    if (FindOwnGuestAround(thread_routine)) {
      DescribeModules(thread_routine);
      MakeModulePermanent(thread_routine);
    }
    return Status();
  }));
}

void ExpectThreads(int change) noexcept { host_threads.fetch_add(change); }

void AdoptThread() noexcept {
  const ErrnoSaver errno_saver;
  RegisterThread();
  CountThreadEnd();
  // Libraries often start their workers with every signal blocked.
  UnblockTicks();
}

}  // namespace tickwalk::internal

#include "cli/agent/agent.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>

#include "base/guarded_call.h"
#include "cli/recording.h"
#include "platform/posix/errno_saver.h"
#include "platform/posix/host_action.h"
#include "sampling/process_sampler.h"
#include "sampling/sample_record.h"

namespace tickwalk::internal {
namespace {

// Nothing here is ever destroyed: ticks go on until the process ends.
constinit RecordingHeader* recording = nullptr;
constinit uint32_t image = 0;
constinit pthread_key_t thread_key;
constinit ProcessSampler* sampler = nullptr;
constinit std::atomic<pid_t> sampled_process{0};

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
  void* memory = mmap(nullptr, static_cast<size_t>(lseek(file, 0, SEEK_END)),
                      PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  auto* header = static_cast<RecordingHeader*>(memory);
  return memory != MAP_FAILED &&
                 std::string_view(header->version) == TICKWALK_VERSION
             ? header
             : nullptr;
}

bool IsWanted() {
  // Ids from another namespace would mean other threads to the command.
  const uint64_t pid_namespace = PidNamespace();
  return (pid_namespace == 0 || pid_namespace == recording->pid_namespace) &&
         recording->layout.SamplesIn(recording).state() !=
             SampleBuffer::State::kClosed;
}

SamplingPlan OwnPlan() {
  SamplingPlan plan = recording->plan;
  plan.process = static_cast<uint32_t>(getpid());
  plan.image = image;
  return plan;
}

void DescribeModules() {
  uint64_t version = 0;
  std::vector<ModuleFile> files;
  ListModuleFiles(&version, &files);
  const SamplingPlan plan = OwnPlan();
  int patience_ms = 200;
  for (const ModuleFile& file : files) {
    while (!WriteModuleRecord(recording->layout.ModulesIn(recording), plan,
                              file) &&
           --patience_ms > 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void UnblockTicks() {
  if (IsHandler(*HostAction(kAgentSignal))) return;  // Then it means its mask.
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, kAgentSignal);
  pthread_sigmask(SIG_UNBLOCK, &ticks, nullptr);
}

Status StartSampling() {
  std::unique_ptr<ProcessSampler> started;
  if (Status status = StartProcessSampler(
          OwnPlan(), recording->layout.SamplesIn(recording), &started);
      !status.ok())
    return status;
  sampler = started.release();
  if (sampler->plan().source == TickSource::kSignal)
    recording->uses_sender.store(1);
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
  sampled_process.store(0);
  if (IsWanted()) Report(GuardedCall(StartSampling));
}

Status Start() {
  recording = MapRecording();
  if (recording == nullptr || !IsWanted()) return {};
  image = recording->images.fetch_add(1) + 1;
  if (pthread_key_create(&thread_key, [](void*) {
        AnnounceThreadEnd(CurrentThreadId());
      }) != 0)
    return {StatusCode::kSystemError,
            "the program has used up its thread keys"};
  DescribeModules();
  Status status = StartSampling();
  // After the core's own, which undo the parent's sampling.
  if (status.ok()) pthread_atfork(nullptr, nullptr, RestartInChild);
  return status;
}

[[gnu::constructor]] void StartAgent() {
  const ErrnoSaver errno_saver;
  const Status status = GuardedCall(Start);
  if (recording != nullptr) Report(status);
}

}  // namespace

bool IsAgentActive() noexcept { return sampled_process.load() != 0; }
bool IsAgentsOwnProcess() noexcept {
  return sampled_process.load() == getpid();
}

void AdoptThread() noexcept {
  const ErrnoSaver errno_saver;
  pthread_setspecific(thread_key, recording);
  RegisterThread();
  // Libraries often start their workers with every signal blocked.
  UnblockTicks();
}

}  // namespace tickwalk::internal

#include "cli/record/process_tree.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <utility>

#include "profile/symbolize.h"

namespace tickwalk::internal {
namespace {

Nanos CpuTimeWithChildren(uint64_t process) {
  // "pid (name) state", ten more fields, then the four times.
  std::string stat;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), stat,
               '\0');
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < 11; ++i) fields >> skipped;
  int64_t sum = 0;
  for (int64_t i = 0, ticks = 0; i < 4 && fields >> ticks; ++i) sum += ticks;
  return sum * (Nanos(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK));
}

}  // namespace

bool IsGone(uint64_t id) {
  return kill(static_cast<pid_t>(id), 0) != 0 && errno == ESRCH;
}

ProcessTree::ProcessTree() {
  clock_gettime(CLOCK_REALTIME_COARSE, &started_at_);  // As files are stamped.
  // The vDSO is in no file, but every process has the same.
  uint64_t version = 0;
  std::vector<ModuleFile> own;
  ListModuleFiles(&version, &own);
  for (const ModuleFile& file : own) {
    if (!file.image.empty()) catalog_.Add(file);
  }
}

ProcessTree::~ProcessTree() {
  for (const int file : held_files_) close(file);
}

void ProcessTree::AddProcess(uint64_t id) {
  Process& process = processes_[id];
  if (process.has_ended && !IsGone(id) && process.updated_in != round_)
    process = {};  // Another has its id now.
}

void ProcessTree::AddStartUpModule(ModuleFile file, uint64_t process,
                                   uint32_t image) {
  Image& known = images_[image];
  if (known.program.empty()) {
    known.program = BaseName(file.path);
    file.is_program = images_.size() == 1;
  }
  known.layout.Add(file);
  AddProcess(process);
  AddLateModule(std::move(file), process);
}

void ProcessTree::AddLateModule(ModuleFile file, uint64_t process) {
  const bool is_new = catalog_.Find(file.identity) == nullptr;
  if ((!is_new && !file.build_id.empty()) ||
      (!ResolvePath(fmt::format("/proc/{}/cwd", process), &file) &&
       !ResolvePath(".", &file)))
    return;
  const auto max_held = static_cast<size_t>(sysconf(_SC_OPEN_MAX) / 4);
  // It may be deleted or rebuilt before its names are read.
  if (const int held = is_new && held_files_.size() < max_held
                           ? open(file.path.c_str(), O_PATH | O_CLOEXEC)
                           : -1;
      held >= 0) {
    held_files_.push_back(held);
    file.stable_path = fmt::format("/proc/self/fd/{}", held);
  }
  catalog_.Add(file);
}

void ProcessTree::Sweep(uint64_t exited) {
  for (auto& [id, process] : processes_) {
    if (process.has_ended || (id != exited && !IsGone(id))) continue;
    process.has_ended = true;
    process.updated_in = round_;
    if (process.code) process.code->Update(/*has_ended=*/true);
  }
  std::erase_if(processes_, [](const auto& entry) {
    return entry.second.has_ended && !entry.second.code;
  });
}

std::vector<std::string> ProcessTree::ForgetEnded() {
  std::vector<std::string> faults;
  for (const auto& [id, process] : processes_) {
    if (process.code) process.code->TakeFaults(&faults);
  }
  std::erase_if(processes_,
                [](const auto& entry) { return entry.second.has_ended; });
  return faults;
}

Nanos ProcessTree::CpuTime() const {
  Nanos sum{};
  for (const auto& [id, process] : processes_) {
    if (!process.has_ended) sum += CpuTimeWithChildren(id);
  }
  return sum;
}

const CodeFiles& ProcessTree::CodeOf(uint64_t id) {
  Process& process = processes_[id];
  if (!process.code)
    process.code = std::make_unique<CodeFiles>(id, started_at_);
  if (!process.has_ended && std::exchange(process.updated_in, round_) != round_)
    process.code->Update(/*has_ended=*/false);
  return *process.code;
}

std::string ProcessTree::NameOfThread(const SampleView& sample) {
  AddProcess(sample.process);  // A forked one has not been heard of otherwise.
  std::string name;
  std::getline(std::ifstream(fmt::format("/proc/{}/task/{}/comm",
                                         sample.process, sample.thread)),
               name);
  return !name.empty() ? name : images_[sample.image].program;
}

}  // namespace tickwalk::internal

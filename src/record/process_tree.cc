#include "record/process_tree.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"
#include "process/mapped_file.h"
#include "process/proc_files.h"
#include "process/shown_command.h"

namespace tickwalk::internal {

bool IsGone(uint64_t id) {
  return kill(static_cast<pid_t>(id), 0) != 0 && errno == ESRCH;
}

ProcessTree::ProcessTree(const SampleBuffer& descriptions, RuleBoard& rules,
                         bool keeps_arguments)
    : descriptions_(descriptions),
      rules_(rules),
      keeps_arguments_(keeps_arguments) {
  clock_gettime(CLOCK_REALTIME_COARSE,
                &started_at_);  // The clock of file times.
  // The vDSO is in no file, but every process has the same.
  uint64_t version = 0;
  std::vector<ModuleFile> own;
  ListModuleFiles(&version, &own);
  for (const ModuleFile& file : own) {
    if (!file.image.empty()) catalog_.Add(file);
  }
}

void ProcessTree::StartRound() {
  ++round_;
  DrainRecords(descriptions_, *this);
}

void ProcessTree::AddProcess(uint64_t id, uint32_t image) {
  Process& process = processes_[id];
  if (process.has_ended && !IsGone(id) && process.updated_in_round != round_)
    process = {};  // A new process has been given the same id.
  process.images.insert(image);
}

void ProcessTree::AddModule(ModuleFile file, uint64_t process, uint32_t image) {
  file.is_program = !std::exchange(has_program_, true);
  if (images_[image].modules.empty()) images_[image].program = file.path;
  images_[image].modules.push_back(
      {.range = file.code, .module = file.identity});
  images_[image].last_used = Clock::now();
  AddProcess(process, image);
  // A runtime's library becomes one of the image's when it is loaded.
  if (Process& known = processes_[process];
      known.map && known.mapped_image == image)
    known.map->AddModule(images_[image].modules.back());
  AddLibrary(std::move(file), process);
}

void ProcessTree::SetImage(uint64_t id, uint32_t image,
                           std::vector<AddressMap::Entry> modules,
                           std::string_view command) {
  images_[image].modules = std::move(modules);
  images_[image].last_used = Clock::now();
  images_[image].command = command;
  if (keeps_arguments_) images_[image].program = ReadProgramPath(id);
  AddProcess(id, image);
  processes_[id].mapped_image = 0;
}

void ProcessTree::ForgetImage(uint64_t id, uint32_t image) {
  if (const auto process = processes_.find(id); process != processes_.end())
    process->second.images.erase(image);
}

void ProcessTree::AddCommand(uint32_t image, std::string_view command) {
  const std::string folder(command.substr(0, command.find('\0')));
  command.remove_prefix(std::min(folder.size() + 1, command.size()));
  Image& known = images_[image];
  known.command = keeps_arguments_
                      ? ShowAllArguments(command)
                      : ShowFilesOnly(command, {"", folder, known.program});
}

std::string ProcessTree::ShowCommand(uint64_t thread,
                                     std::string_view arguments) const {
  if (keeps_arguments_) return ShowAllArguments(arguments);
  return ShowFilesOnly(arguments, {fmt::format("/proc/{}/root", thread),
                                   fmt::format("/proc/{}/cwd", thread),
                                   ReadProgramPath(thread)});
}

std::string ProcessTree::TitleOf(uint64_t process, uint32_t image) {
  if (!keeps_arguments_) return {};
  const std::string arguments = ReadArguments(process);
  // It may run another program by now.
  return ReadProgramPath(process) == images_[image].program
             ? ShowAllArguments(arguments)
             : "";
}

std::string ProcessTree::NameOfThread(uint64_t process, ThreadId thread) {
  std::string name =
      ProcFile(fmt::format("/proc/{}/task/{}/comm", process, thread))
          .ReadText();
  if (!name.empty()) name.pop_back();  // The newline.
  return name;
}

// An agent writes this once it samples.
void ProcessTree::AddThread(const ThreadNews& news) {
  AddProcess(news.process, news.image);
  ++processes_[news.process].agent_starts;
}

uint64_t ProcessTree::AgentStartsIn(uint64_t id) {
  DrainRecords(descriptions_, *this);
  const auto known = processes_.find(id);
  return known != processes_.end() ? known->second.agent_starts : 0;
}

void ProcessTree::NoteAgentGone(uint64_t id, uint64_t starts) {
  if (const auto known = processes_.find(id); known != processes_.end())
    known->second.agents_gone = starts;
}

bool ProcessTree::HasAgent(uint64_t id) {
  const uint64_t starts = AgentStartsIn(id);
  return starts != 0 && starts > processes_.at(id).agents_gone;
}

bool ProcessTree::HasAgentInSandbox() const {
  const uint32_t own = CountSeccompFilters();
  return std::ranges::any_of(processes_, [own](const auto& entry) {
    const auto& [id, process] = entry;
    return !process.has_ended && process.agent_starts > process.agents_gone &&
           CountSeccompFilters(fmt::format("/proc/{}/status", id).c_str()) >
               own;
  });
}

void ProcessTree::AddCode(uint64_t id, CodeDescription&& code,
                          TimePoint since) try {
  std::unique_ptr<AddressMap>& map = processes_[id].map;
  if (!map) map = std::make_unique<AddressMap>();
  const auto kept = std::make_shared<const CodeDescription>(std::move(code));
  map->AddCode(AddressMap::CodeSource::kEvents, ToAddress(kept->start),
               kept->size, {.range = {}, .since = since, .code = kept});
} catch (const std::runtime_error&) {
  // Past the map's limits the code has no name, and shows as [unknown].
}

AddressMap& ProcessTree::MapOf(uint64_t id, uint32_t image) {
  Process& process = processes_[id];
  if (process.map && process.mapped_image == image) return *process.map;
  // The image may have started since this round did.
  DrainRecords(descriptions_, *this);
  process.images.insert(image);
  if (!process.map) process.map = std::make_unique<AddressMap>();
  process.map->ClearModules();
  for (const AddressMap::Entry& module : images_[image].modules)
    process.map->AddModule(module);
  process.mapped_image = image;
  return *process.map;
}

const AddressMap::Entry* ProcessTree::FindOutsideModules(uint64_t id,
                                                         uintptr_t address,
                                                         TimePoint time) {
  if (const AddressMap::Entry* function = kernel_.Find(address))
    return function;
  Process& process = processes_[id];
  if (!process.map) return nullptr;
  DrainRecords(descriptions_, *this);
  if (!process.code)
    process.code =
        std::make_unique<CodeFiles>(id, started_at_, *process.map, rules_);
  if (!process.has_ended &&
      std::exchange(process.updated_in_round, round_) != round_)
    process.code->Update(/*has_ended=*/false);
  const uintptr_t other = process.code->mappings().OtherAddressOf(address);
  const AddressMap::Entry* module = process.map->FindModule(other, time);
  if (module == nullptr) {
    const AddressMap::Entry* code = process.map->FindCode(address, time);
    // A runtime's library may have been described only just now.
    return code != nullptr ? code : process.map->FindModule(address, time);
  }
  second_mapping_ = {.range = {address, address + 1},
                     .module = module->module,
                     .module_offset = other - module->range.begin};
  return &second_mapping_;
}

void ProcessTree::AddLibrary(ModuleFile file, uint64_t process) {
  const bool is_known = catalog_.Find(file.identity) != nullptr;
  // Such a name means another file to the command than to the process.
  const bool is_local = !file.path.starts_with('/') ||
                        file.path.starts_with("/proc/") ||
                        file.path.starts_with("/dev/fd/");
  constexpr size_t kMaxSought = 100'000;
  if (sought_.size() == kMaxSought) sought_.clear();
  if ((is_known && !file.build_id.empty()) ||
      !sought_.emplace(file.identity, file.path, is_local ? process : 0).second)
    return;
  // A build id proves a file to be the right one, which spares reading the
  // maps.
  HeldFile held =
      is_local || file.build_id.empty() ? HeldFile() : HoldFile(file.path);
  const auto is_right = [&] {
    return held.elf && held.elf->BuildId() == file.build_id;
  };
  for (const MemoryMapping& mapping :
       is_right() ? std::vector<MemoryMapping>() : ReadMappings(process)) {
    if (mapping.inode == 0 || !mapping.range.Contains(file.code.begin))
      continue;
    held = HoldMappedFile(process, mapping);
    // Another library may have taken its place by now.
    if (held.elf && held.elf->CodeSpan().size != file.code.size()) held = {};
    if (is_local && is_right()) file.path = mapping.plain_path();
  }
  if (!is_right()) {  // The process has ended, or has unloaded it.
    if (!ResolvePath(fmt::format("/proc/{}/cwd", process), &file) &&
        !ResolvePath(".", &file))
      return;
    held = HoldFile(file.path);
  }
  const auto max_held = static_cast<size_t>(sysconf(_SC_OPEN_MAX) / 4);
  if (!is_known && is_right() && held_files_.size() < max_held) {
    file.stable_path = held.stable_path();
    file.image = std::move(held.image);
    held_files_.push_back(std::move(held.descriptor));
  }
  catalog_.Add(file);
}

void ProcessTree::Sweep(uint64_t exited) {
  const TimePoint now = Clock::now();
  for (auto& [id, process] : processes_) {
    if (process.has_ended) continue;
    for (const uint32_t image : process.images) images_[image].last_used = now;
    if (id != exited && !IsGone(id)) continue;
    process.has_ended = true;
    process.updated_in_round = round_;
    if (process.code) process.code->Update(/*has_ended=*/true);
  }
  // One with generated code is kept, since names for that can come late.
  std::erase_if(processes_, [](const auto& entry) {
    return entry.second.has_ended && !entry.second.code;
  });
  // Its last samples, or a child that it forked, may not have been seen yet.
  constexpr auto kGrace = std::chrono::seconds(3);
  std::erase_if(images_, [&](const auto& entry) {
    return now - entry.second.last_used > kGrace;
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

bool ProcessTree::HasRunning(uint64_t except) const {
  return std::any_of(
      processes_.begin(), processes_.end(), [except](const auto& entry) {
        if (entry.first == except || entry.second.has_ended) return false;
        // Where nothing waits for orphans, one that has ended stays a zombie.
        const std::optional<TaskStatus> status = ReadProcessStatus(entry.first);
        return status && !status->has_ended();
      });
}

Nanos ProcessTree::CpuTime() const {
  Nanos sum{};
  for (const auto& [id, process] : processes_) {
    if (!process.has_ended)
      sum += ReadProcessStatus(id).value_or(TaskStatus()).cpu_time;
  }
  return sum;
}

}  // namespace tickwalk::internal

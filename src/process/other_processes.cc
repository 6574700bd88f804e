#include "process/other_processes.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/guarded_call.h"
#include "platform/linux/proc_file.h"
#include "process/code_files.h"
#include "process/shown_command.h"

namespace tickwalk::internal {

// The notes of a process that is followed.
struct OtherProcesses::Mapped {
  ProcessCode code;
  std::string arguments;                   // Empty until they have been read.
  std::string command;                     // What the profile shows of them.
  std::shared_ptr<const Program> program;  // Made from those when it is needed.
};

// The notes of any process.
struct OtherProcesses::Upkeep {
  std::set<uint32_t> execs;  // Those that its samples may yet name.
  uint64_t updated_in_round = 0;
  std::unique_ptr<CodeFiles> code_files;  // Made at the first unknown address.
};

OtherProcesses::OtherProcesses(const SamplingOptions& options, RuleBoard& rules,
                               bool keeps_arguments)
    : rules_(rules),
      keeps_arguments_(keeps_arguments),
      walker_(options.max_frames, options.unwinder != Unwinder::kFramePointer) {
  clock_gettime(CLOCK_REALTIME_COARSE,
                &started_at_);  // The clock of file times.
}

void OtherProcesses::Add(const Event& event) {
  std::visit([this](const auto& known) { this->Handle(known); }, event);
}

Process& OtherProcesses::See(uint64_t id, uint32_t exec) {
  Process& process = table_.processes[id];
  // A new process may have been given the same id.
  if (process.has_ended && process.followed_threads.empty() && !IsGone(id) &&
      process.notes.Get<Upkeep>().updated_in_round != round_)
    process = {};
  process.notes.Get<Upkeep>().execs.insert(exec);
  return process;
}

OtherProcesses::Mapped& OtherProcesses::MappedOf(uint64_t id) {
  return table_.processes[id].notes.Get<Mapped>();
}

ProcessCode& OtherProcesses::CodeOf(uint64_t id) { return MappedOf(id).code; }

// An orphan gets another parent, which is of no interest.
void OtherProcesses::Handle(const ProcessSeen& seen) {
  Process& process = See(seen.process, seen.exec);
  if (seen.parent != 0 && !process.parent) process.parent = seen.parent;
}

bool OtherProcesses::HasEnded(uint64_t id) noexcept {
  const std::optional<TaskStatus> status =
      ValueOrEmpty([id] { return ReadProcessStatus(id); });
  return status ? status->has_ended() : IsGone(id);
}

uint64_t OtherProcesses::ParentOf(uint64_t id) {
  std::optional<uint64_t>& parent = table_.processes[id].parent;
  if (!parent) parent = ReadProcessStatus(id).value_or(TaskStatus()).parent;
  return *parent;
}

void OtherProcesses::Handle(const ThreadStarted& start) {
  Handle(ProcessSeen{start.process, 0, start.forked_from});
  Notes& notes = table_.processes.at(start.process).notes;
  const Process* parent = table_.FindFollowedProcess(start.forked_from);
  if (parent != nullptr && parent->notes.Find<Mapped>() != nullptr)
    notes.Get<Mapped>(*parent->notes.Find<Mapped>());
}

void OtherProcesses::Handle(const ThreadEnded& end) {
  const Thread* thread = table_.FindFollowedThread(end.thread);
  if (thread == nullptr) return;
  Process& process = table_.processes.at(thread->process);
  if (process.followed_threads.size() == 1) process.notes.Erase<Mapped>();
}

void OtherProcesses::Handle(const ExecCalled& exec) {
  table_.processes[exec.process].notes.Erase<Mapped>();
  MappedOf(exec.process).command = exec.name;
  CompleteCommand(exec.process);
}

void OtherProcesses::Handle(const ArgumentsRead& read) {
  Mapped& mapped = MappedOf(read.process);
  if (read.arguments.empty() || read.arguments == mapped.arguments) return;
  mapped.arguments = read.arguments;
  std::string shown =
      keeps_arguments_
          ? ShowAllArguments(read.arguments)
          : ShowFilesOnly(read.arguments,
                          {fmt::format("/proc/{}/root", read.thread),
                           fmt::format("/proc/{}/cwd", read.thread),
                           ReadProgramPath(read.thread)});
  if (!shown.empty()) mapped.command = std::move(shown);
}

// The kernel reports an exec before it has set the arguments, so this may need
// another try. The process may also have ended, or called exec again, by now.
void OtherProcesses::CompleteCommand(uint64_t id) {
  if (!MappedOf(id).arguments.empty()) return;
  const ArgumentsRead read = {id, id, ReadArguments(id)};
  const std::optional<TaskStatus> status = ReadProcessStatus(id);
  if (status && status->name == MappedOf(id).command) Handle(read);
}

void OtherProcesses::Handle(const CodeMapped& code) {
  Mapped& mapped = MappedOf(code.process);
  const CodeMapping& mapping = code.mapping;
  if (mapped.code.Has(mapping)) return;
  const bool replaces = mapped.code.WouldReplace(mapping);
  PlacedModule module =
      store_.Place(code.thread, mapping, mapped.code.BiasesOf(mapping));
  // Only /proc tells whether this is a module's own code, moved to huge pages.
  if (replaces && !module.stored && mapping.neighbour_starts.empty()) {
    for (const CodeMapping& listed : ReadCodeMappings(code.thread)) {
      if (listed.range.Contains(mapping.range.begin) &&
          listed.is_of_same_file(mapping))
        module = store_.Place(code.thread, listed);
    }
  }
  if (replaces || module.stored) mapped.program = nullptr;
  mapped.code.Add(std::move(module));
}

void OtherProcesses::Handle(const CommandDescribed& command) {
  const std::string folder(command.text.substr(0, command.text.find('\0')));
  const std::string_view arguments = Slice(command.text, folder.size() + 1);
  Program& program = *programs_[command.exec].program;
  program.command = keeps_arguments_
                        ? ShowAllArguments(arguments)
                        : ShowFilesOnly(arguments, {"", folder, program.path});
}

void OtherProcesses::Handle(const ModuleDescribed& module) {
  ModuleFile file = module.file;
  if (module.is_permanent) {
    file.is_program = !std::exchange(has_program_, true);
    const std::shared_ptr<Program>& program = programs_[module.exec].program;
    if (program->modules.empty()) program->path = file.path;
    program->modules.push_back({.range = file.code, .module = file.identity});
    // A runtime's library becomes permanent when it is loaded, which may be
    // late.
    if (Process& process = See(module.process, module.exec);
        process.mapped == program)
      process.map.AddModule(program->modules.back());
  }
  store_.Open(module.process, std::move(file));
}

void OtherProcesses::Handle(const CodeDescribed& code) try {
  table_.processes[code.process].map.AddCode(
      AddressMap::CodeSource::kEvents, ToAddress(code.code->start),
      code.code->size, {.range = {}, .since = code.since, .code = code.code});
} catch (const std::runtime_error&) {
  // Past the map's limits the code has no name, and shows as [unknown].
}

std::shared_ptr<const Program> OtherProcesses::ProgramOf(uint64_t id,
                                                         uint32_t exec) {
  if (exec != 0 || table_.FindFollowedProcess(id) == nullptr) {
    table_.processes[id].notes.Get<Upkeep>().execs.insert(exec);
    return programs_[exec].program;
  }
  Mapped& mapped = MappedOf(id);
  if (mapped.program) return mapped.program;
  CompleteCommand(id);
  Program program = {
      {}, mapped.command, keeps_arguments_ ? ReadProgramPath(id) : ""};
  for (const auto& [end, module] : mapped.code.modules()) {
    if (!module.stored) continue;
    if (catalog_.Find(module.identity()) == nullptr)
      catalog_.Add(module.Describe());
    program.modules.push_back(
        {.range = module.code(),
         .module = module.identity(),
         .module_offset = module.code().begin - module.span.begin});
  }
  return mapped.program = std::make_shared<const Program>(std::move(program));
}

WalkedStack OtherProcesses::Walk(uint64_t id, ThreadId thread,
                                 Snapshot snapshot) {
  const PostedRules rules = {&rules_, static_cast<uintptr_t>(id)};
  snapshot.read_memory = ReaderOf(thread);
  snapshot.posted_rules = &rules;
  ProcessCode& code = CodeOf(id);
  code.OpenGuests(snapshot.read_memory);
  WalkedStack stack = walker_.Walk(code, thread, snapshot);
  stack.program = ProgramOf(id, 0);
  return stack;
}

std::string OtherProcesses::TitleOf(uint64_t id, const Program& program) {
  if (!keeps_arguments_) return {};
  const std::string arguments = ReadArguments(id);
  // It may run another program by now.
  return ReadProgramPath(id) == program.path ? ShowAllArguments(arguments) : "";
}

std::string OtherProcesses::NameOfThread(uint64_t id, ThreadId thread) {
  std::string name =
      ProcFile(fmt::format("/proc/{}/task/{}/comm", id, thread)).ReadText();
  if (!name.empty()) name.pop_back();  // The newline.
  return name;
}

const AddressMap::Entry* OtherProcesses::FindOutsideModules(uint64_t id,
                                                            uintptr_t address,
                                                            TimePoint time) {
  if (const AddressMap::Entry* function = kernel_.Find(address))
    return function;
  const auto known = table_.processes.find(id);
  if (known == table_.processes.end()) return nullptr;
  Process& process = known->second;
  auto& upkeep = process.notes.Get<Upkeep>();
  if (!upkeep.code_files)
    upkeep.code_files =
        std::make_unique<CodeFiles>(id, started_at_, process.map, rules_);
  if (!process.has_ended &&
      std::exchange(upkeep.updated_in_round, round_) != round_)
    upkeep.code_files->Update(/*has_ended=*/false);
  const uintptr_t other = upkeep.code_files->mappings().OtherAddressOf(address);
  const AddressMap::Entry* module = process.map.FindModule(other, time);
  if (module == nullptr) return process.map.FindCode(address, time);
  second_mapping_ = {.range = {address, address + 1},
                     .module = module->module,
                     .module_offset = other - module->range.begin};
  return &second_mapping_;
}

void OtherProcesses::Sweep(uint64_t exited) {
  const TimePoint now = Clock::now();
  for (auto& [id, process] : table_.processes) {
    auto& upkeep = process.notes.Get<Upkeep>();
    if (process.has_ended) continue;
    for (const uint32_t exec : upkeep.execs) programs_[exec].last_used = now;
    if (id != exited && !IsGone(id)) continue;
    process.has_ended = true;
    upkeep.updated_in_round = round_;
    if (upkeep.code_files) upkeep.code_files->Update(/*has_ended=*/true);
  }
  // One with generated code is kept, since names for that can come late.
  std::erase_if(table_.processes, [](const auto& entry) {
    const Process& process = entry.second;
    return process.has_ended && process.followed_threads.empty() &&
           process.title.empty() && !process.notes.Find<Upkeep>()->code_files;
  });
  // Its last samples, or a child that it forked, may not have been seen yet.
  constexpr auto kGrace = std::chrono::seconds(3);
  std::erase_if(programs_, [&](const auto& entry) {
    return now - entry.second.last_used > kGrace;
  });
}

std::vector<std::string> OtherProcesses::ForgetEnded() {
  std::vector<std::string> faults;
  for (auto& [id, process] : table_.processes) {
    if (const auto& files = process.notes.Get<Upkeep>().code_files)
      files->TakeFaults(&faults);
  }
  std::erase_if(table_.processes, [](const auto& entry) {
    return entry.second.has_ended && entry.second.followed_threads.empty();
  });
  return faults;
}

bool OtherProcesses::HasRunning(uint64_t except) const {
  return std::any_of(table_.processes.begin(), table_.processes.end(),
                     [except](const auto& entry) {
                       if (entry.first == except || entry.second.has_ended)
                         return false;
                       // Where nothing waits for orphans, one that has ended
                       // stays a zombie.
                       const std::optional<TaskStatus> status =
                           ReadProcessStatus(entry.first);
                       return status && !status->has_ended();
                     });
}

Nanos OtherProcesses::CpuTime(uint64_t except) const {
  Nanos sum{};
  for (const auto& [id, process] : table_.processes) {
    if (!process.has_ended && id != except)
      sum += ReadProcessStatus(id).value_or(TaskStatus()).cpu_time;
  }
  return sum;
}

}  // namespace tickwalk::internal

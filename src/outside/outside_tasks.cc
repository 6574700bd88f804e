#include "outside/outside_tasks.h"

#include "model/text.h"
#include "outside/outside_thread_view.h"

namespace tickwalk::internal {
namespace {

MemoryReader ReaderOf(ThreadId thread) {
  return [thread](uintptr_t from, void* to, size_t size) {
    return ReadMemory(thread, from, to, size);
  };
}

}  // namespace

void OutsideTasks::SetArguments(Process& process, ThreadId through,
                                std::string arguments) {
  if (arguments.empty() || arguments == process.arguments) return;
  process.arguments = std::move(arguments);
  if (std::string shown = tree_.ShowCommand(through, process.arguments);
      !shown.empty())
    process.command = std::move(shown);
}

// The kernel reports an exec before it has set the arguments, so this may need
// another try. The process may also have ended, or called exec again, by now.
void OutsideTasks::CompleteCommand(uint64_t id, Process& process) {
  if (!process.arguments.empty()) return;
  std::string arguments = ReadArguments(id);
  const std::optional<TaskStatus> status = ReadProcessStatus(id);
  if (status && status->name == process.command)
    SetArguments(process, id, std::move(arguments));
}

void OutsideTasks::StartImage(uint64_t id, Process& process) {
  constexpr size_t kKeptImages = 8;
  process.images.push_front(tree_.NewOutsideImage());
  process.is_described = false;
  if (process.images.size() <= kKeptImages) return;
  tree_.ForgetImage(id, process.images.back());
  process.images.pop_back();
}

uint32_t OutsideTasks::DescribeImage(ThreadId thread) {
  const uint64_t id = threads_.at(thread).process;
  Process& process = processes_.at(id);
  if (process.images.empty()) StartImage(id, process);
  if (std::exchange(process.is_described, true)) return process.images.front();
  CompleteCommand(id, process);
  std::vector<AddressMap::Entry> modules;
  for (const auto& [end, module] : process.code.modules()) {
    if (!module.stored) continue;
    if (tree_.catalog().Find(module.identity()) == nullptr)
      tree_.AddFile(module.Describe());
    modules.push_back(
        {.range = module.code(),
         .module = module.identity(),
         .module_offset = module.code().begin - module.span.begin});
  }
  tree_.SetImage(id, process.images.front(), std::move(modules),
                 process.command);
  return process.images.front();
}

void OutsideTasks::ReadProcess(uint64_t process, ThreadId through) {
  std::vector<CodeMapping> mappings = ReadCodeMappings(through);
  // Any thread may have ended by now, even the first, and then shows nothing.
  if (mappings.empty()) {
    for (const ThreadId other : ListThreadsOf(process)) {
      mappings = ReadCodeMappings(through = other);
      if (!mappings.empty()) break;
    }
  }
  SetArguments(processes_[process], through, ReadArguments(through));
  for (const CodeMapping& mapping : mappings)
    AddMapping(process, through, mapping);
}

void OutsideTasks::Fork(uint64_t parent, uint64_t child) {
  const auto from = processes_.find(parent);
  if (from == processes_.end()) return;
  const Process& source = from->second;
  processes_.emplace(child, Process{source.code,
                                    source.arguments,
                                    source.command,
                                    {},
                                    {},
                                    false,
                                    source.has_agent_mapped});
}

void OutsideTasks::Exec(uint64_t id, std::string_view name) {
  // The thread that called exec has taken the process's id, and the others are
  // gone.
  AddThread(id, id, std::string(name), /*is_new=*/false);
  Process& process = processes_[id];
  for (const ThreadId thread : std::set(process.threads)) {
    if (thread != id) EndThread(thread);
  }
  RenameThread(id, name);
  process.code.Clear();
  process.has_agent_mapped = false;
  process.command = name;
  process.arguments.clear();
  CompleteCommand(id, process);
  StartImage(id, process);
}

void OutsideTasks::AddMapping(uint64_t id, ThreadId through,
                              const CodeMapping& mapping) {
  Process& process = processes_[id];
  if (process.code.Has(mapping)) return;
  const bool replaces = process.code.WouldReplace(mapping);
  PlacedModule module =
      store_.Place(through, mapping, process.code.BiasesOf(mapping));
  // Only /proc tells whether this is a module's own code, moved to huge pages.
  if (replaces && !module.stored && mapping.neighbour_starts.empty()) {
    for (const CodeMapping& listed : ReadCodeMappings(through)) {
      if (listed.range.Contains(mapping.range.begin) &&
          listed.is_of_same_file(mapping))
        module = store_.Place(through, listed);
    }
  }
  if (replaces) StartImage(id, process);
  if (module.stored) process.is_described = false;
  process.has_agent_mapped |= BaseName(mapping.path) == TICKWALK_AGENT_NAME;
  process.code.Add(std::move(module));
}

void OutsideTasks::AddThread(uint64_t process, ThreadId thread,
                             std::string name, bool is_new) {
  if (!threads_.try_emplace(thread, Thread{process, std::move(name)}).second)
    return;
  processes_[process].threads.insert(thread);
  tree_.AddProcess(process, 0);
  if (plan_.is_wall())
    watcher_.Watch(thread, plan_.period,
                   is_new ? std::optional(Nanos()) : std::nullopt,
                   ViewOutsideThread(thread, *this));
}

void OutsideTasks::RenameThread(ThreadId thread, std::string_view name) {
  if (const auto known = threads_.find(thread); known != threads_.end())
    known->second.name = name;
  aggregator_.RenameThread(thread, name);
}

void OutsideTasks::EndThread(ThreadId thread) {
  const auto known = threads_.find(thread);
  if (known == threads_.end()) return;
  watcher_.Forget(thread);
  const auto process = processes_.find(known->second.process);
  threads_.erase(known);
  process->second.threads.erase(thread);
  if (process->second.threads.empty()) processes_.erase(process);
}

OutsideTasks::Process* OutsideTasks::SampledProcessOf(ThreadId thread) {
  const auto known = threads_.find(thread);
  if (known == threads_.end()) return nullptr;
  Process& process = processes_.at(known->second.process);
  return process.has_agent_mapped && tree_.HasAgent(known->second.process)
             ? nullptr
             : &process;
}

WalkedStack OutsideTasks::Walk(ThreadId thread, Snapshot snapshot) {
  ProcessCode& code = SampledProcessOf(thread)->code;
  const PostedRules rules = tree_.RulesOf(threads_.at(thread).process);
  snapshot.read_memory = ReaderOf(thread);
  snapshot.posted_rules = &rules;
  WalkedStack stack = walker_.Walk(code, snapshot);
  stack.image = DescribeImage(thread);
  stack.guest_frames = code.guests().ExplainMissingFrames(stack.frames);
  return stack;
}

WalkedStack OutsideTasks::WalkStill(ThreadId thread,
                                    const RegisterFile& registers) {
  ProcessCode& code = SampledProcessOf(thread)->code;
  const MemoryReader read = ReaderOf(thread);
  std::optional<OutsideGuests::Visit> visit;
  if (!code.guests().empty()) visit.emplace(code.guests(), code.space(), read);
  const PostedRules rules = tree_.RulesOf(threads_.at(thread).process);
  WalkedStack stack =
      walker_.CopyAndWalk(code, {.registers = registers,
                                 .read_memory = read,
                                 .runtime_code = visit ? &*visit : nullptr,
                                 .posted_rules = &rules});
  stack.image = DescribeImage(thread);
  if (visit)
    stack.guest_frames = visit->ReadFrames(
        {thread, stack.frames, stack.places.data(), &registers});
  return stack;
}

bool OutsideTasks::HasGuest(uint64_t process) {
  return std::ranges::any_of(
      ReadCodeMappings(process), [&](const CodeMapping& mapping) {
        const PlacedModule module = store_.Place(process, mapping);
        return module.stored && !module.stored->runtimes.empty();
      });
}

void OutsideTasks::Write(ThreadId thread, const WalkedStack& stack,
                         TimePoint end, Charge charge) {
  if (!is_sampling_ || charge.weight <= Nanos() ||
      SampledProcessOf(thread) == nullptr)
    return;
  const Thread& known = threads_.at(thread);
  aggregator_.AddSample(
      {.process = known.process,
       .image = stack.image != 0 ? stack.image : DescribeImage(thread),
       .thread = thread,
       .time = end,
       .weight = charge.weight,
       .end = stack.end,
       .frames = stack.frames,
       .kinds = stack.kinds.data(),
       .libraries = {},
       .labels = stack.labels,
       .thread_name = known.name,
       .thread_state = charge.state,
       .guest_frames = stack.guest_frames});
  has_written_ = true;
  if (!IsOffCpu(charge.state) && known.owed_runnable_time >= plan_.period / 4)
    Write(thread, stack, end - charge.weight,
          {TakeOwedTime(thread), ThreadState::kRunnable});
}

void OutsideTasks::WriteLoss(uint64_t samples) {
  if (is_sampling_)
    aggregator_.AddLost(samples, static_cast<int64_t>(samples) * plan_.period);
}

void OutsideTasks::OweRunnableTime(ThreadId thread, Nanos time) noexcept {
  if (const auto known = threads_.find(thread);
      known != threads_.end() && is_sampling_)
    known->second.owed_runnable_time += time;
}

Nanos OutsideTasks::TakeOwedTime(ThreadId thread) noexcept {
  const auto known = threads_.find(thread);
  return known != threads_.end()
             ? std::exchange(known->second.owed_runnable_time, {})
             : Nanos();
}

}  // namespace tickwalk::internal

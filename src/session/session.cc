#include "session/session.h"

#include <algorithm>

#include "model/text.h"
#include "platform/thread_list.h"
#include "platform/thread_timer.h"

namespace tickwalk::internal {

Session::Session(const AggregationPlan& plan, Target& target)
    : plan_(plan),
      target_(target),
      table_(target.table()),
      aggregator_(plan, target),
      ledger_(std::max(plan.period, KernelTickLength())) {
  if (plan.heap_interval != 0)
    heap_.emplace(
        target, plan.heap_interval, plan.memory_limit / 2,
        [this](const SampleTaken& sample) { return AddSample(sample); });
}

TimePoint Session::Poll() {
  target_.StartRound();
  const TimePoint start = Clock::now();
  TimePoint next = TimePoint::max();
  for (Source* source : sources_) next = std::min(next, source->Poll());
  if (heap_) heap_->Poll(start);
  return next;
}

void Session::SetSampling(bool is_on) {
  for (Source* source : sources_) source->SetSampling(is_on);
}

void Session::Close() {
  for (Source* source : sources_) source->Close();
}

void Session::Add(const Event& event) {
  target_.Add(event);
  std::visit([this](const auto& known) { this->Handle(known); }, event);
}

// A thread's name and a process's title can change at any time, and the latest
// counts. Each is read at its first sample, and then a few times a second.
void Session::RefreshNames(const SampleTaken& sample, Thread& thread,
                           const Program& program) {
  constexpr auto kMaxAge = std::chrono::milliseconds(200);
  if (thread.name.empty()) thread.name = sample.thread_name;
  if (sample.time < thread.read_name_at) return;
  // A wait's name was read as the wait was seen.
  std::string name =
      IsOffCpu(sample.charge.state) && !sample.thread_name.empty()
          ? std::string(sample.thread_name)
          : target_.NameOfThread(sample.process, sample.thread);
  if (!name.empty()) thread.name = std::move(name);
  if (std::string title = target_.TitleOf(sample.process, program);
      !title.empty()) {
    Process& process = table_.processes[sample.process];
    process.title = std::move(title);
    process.titled_command = program.command;
  }
  thread.read_name_at = sample.time + kMaxAge;
}

uint32_t Session::AddSample(const SampleTaken& sample) {
  if (const std::optional<uint32_t> index = aggregator_.AddIfOverLimit(sample))
    return *index;
  const std::shared_ptr<const Program> program =
      sample.program != nullptr
          ? *sample.program
          : target_.ProgramOf(sample.process, sample.exec);
  AddressMap& map = table_.processes[sample.process].MapFor(program);
  Thread& thread = table_.threads[sample.thread];
  RefreshNames(sample, thread, *program);
  // Nothing after this may throw, since the sample would then be added again.
  const uint32_t index =
      aggregator_.AddSample(sample, map, program->command, thread);
  if (!IsOffCpu(sample.charge.state) && sample.charge.weight > Nanos())
    thread.balance.Add(index, sample.charge.weight);
  return index;
}

void Session::Handle(const BlockAllocated& allocation) {
  if (!heap_) return;
  const uint32_t sample = heap_->Add(allocation);
  const auto size = static_cast<double>(allocation.block.size);
  aggregator_.spans().AddAllocation(
      *allocation.sample, sample,
      size *
          BlocksInSample(size, static_cast<double>(allocation.block.interval)));
}

void Session::Handle(const ThreadStarted& start) {
  table_.processes[start.process].followed_threads.insert(start.thread);
  Thread& thread = table_.threads[start.thread];
  thread.process = start.process;
  thread.is_followed = true;
  thread.name = start.name;
}

void Session::Handle(const ThreadRenamed& news) {
  if (const auto known = table_.threads.find(news.thread);
      known != table_.threads.end() && !news.name.empty())
    known->second.name = news.name;
}

void Session::Handle(const ThreadCounted& count) {
  Thread& thread = table_.threads[count.thread];
  if (!count.name.empty()) thread.name = count.name;
  aggregator_.NoteParent(count.process);
  if (heap_ && count.thread == count.process)
    heap_->NoteExit(count.process, count.time);
  aggregator_.NameContexts(thread);
  if (count.cpu_time && plan_.knows_cpu_time) {
    const std::string command =
        target_.ProgramOf(count.process, count.exec)->command;
    const std::string program = BaseName(command.substr(0, command.find(' ')));
    // The kernel names a process's first thread after its program.
    const std::string name = !thread.name.empty()
                                 ? thread.name
                                 : program.substr(0, sizeof(ShortName) - 1);
    aggregator_.TakeBack(
        thread.balance.last_sample,
        ledger_.CloseThread(
            {program, count.process, count.thread, name, command, count.time},
            thread.balance, *count.cpu_time));
  }
  thread.balance = {};
  if (!thread.is_followed) table_.threads.erase(count.thread);
}

void Session::Handle(const ThreadEnded& end) {
  Thread* thread = table_.FindFollowedThread(end.thread);
  if (thread == nullptr) return;
  aggregator_.NameContexts(*thread);
  table_.processes.at(thread->process).followed_threads.erase(end.thread);
  thread->is_followed = false;
  thread->notes = {};
  // Otherwise another source may yet give its count.
  if (thread->balance.sampled == Nanos()) table_.threads.erase(end.thread);
}

void Session::StartWindow(TimePoint start, std::optional<Nanos> cpu_time) {
  window_start_ = start;
  cpu_time_before_ = cpu_time;
}

RawProfile Session::TakeWindow(std::optional<Nanos> cpu_time) {
  const TimePoint end = Clock::now();
  RawProfile raw = MakeProfile(cpu_time, end, /*is_copy=*/false);
  StartWindow(end, cpu_time);
  warnings_.clear();
  if (heap_) heap_->StartWindow();
  // Not every thread says that it ends, so one that had no sample is forgotten.
  // If it does end later, that only moves unsampled time from one thread to
  // another.
  std::erase_if(table_.threads, [](const auto& entry) {
    return !entry.second.is_followed && entry.second.contexts.empty();
  });
  for (auto& [id, thread] : table_.threads) {
    thread.contexts.clear();
    thread.last_wait = SIZE_MAX;
    thread.read_name_at = TimePoint::min();
    thread.balance.last_sample = Ledger::kNoSample;
  }
  return raw;
}

RawProfile Session::PeekWindow(std::optional<Nanos> cpu_time) {
  return MakeProfile(cpu_time, Clock::now(), /*is_copy=*/true);
}

void Session::Settle(std::optional<Nanos> used) {
  const auto book = [this] {
    for (; !unbooked_.empty(); unbooked_.pop_back())
      aggregator_.AddEntry(unbooked_.back());
  };
  book();  // What was left when memory last ran out.
  std::optional<Ledger::Gap> gap;
  if (used)
    gap = Ledger::Gap{.time = *used - aggregator_.on_cpu_weight(),
                      .own_time = own_time_,
                      .may_be_short = plan_.may_lose_counts};
  unbooked_ = ledger_.Settle(gap);
  own_time_ = {};
  book();
}

RawProfile Session::MakeProfile(std::optional<Nanos> cpu_time, TimePoint end,
                                bool is_copy) {
  target_.StartRound();
  for (Source* source : sources_) source->Flush();
  std::optional<Nanos> used;
  if (cpu_time && cpu_time_before_ && plan_.knows_cpu_time)
    used = *cpu_time - *cpu_time_before_;
  Settle(used);
  std::string description;
  std::vector<std::string> warnings;
  for (Source* source : sources_) {
    const std::string part = source->Describe(&warnings);
    description += (description.empty() || part.empty() ? "" : ", and ") + part;
  }
  warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());

  aggregator_.spans().ListWarnings(&warnings);

  HeapBook::Columns heap;
  if (heap_) {
    heap_->PlaceSites();
    heap = heap_->MakeColumns(
        aggregator_.sample_count(),
        plan_.keep_times ? std::optional(window_start_) : std::nullopt,
        &warnings);
  }

  const Nanos off_cpu = aggregator_.off_cpu_weight();
  RawProfile raw =
      aggregator_.Take(window_start_, is_copy, std::move(heap.values));
  ProfileData& data = *raw.data;
  data.heap = std::move(heap.facts);
  data.source = description.empty() ? "none" : std::move(description);
  data.warnings = std::move(warnings);
  data.stats.duration = end - window_start_;
  data.start_time = std::chrono::system_clock::now().time_since_epoch() -
                    (Clock::now() - window_start_);
  if (plan_.is_wall) data.quantity.type = ProfileData::Quantity::kWallType;
  // Without a count in all, the threads' own counts have still shown some.
  data.stats.missed_time =
      std::max(used.value_or(Nanos()) + off_cpu, Nanos(data.total_weight)) -
      data.stats.sampled_time;
  return raw;
}

}  // namespace tickwalk::internal

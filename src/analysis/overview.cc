#include "analysis/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/blame.h"
#include "analysis/locks.h"
#include "analysis/named_stacks.h"
#include "analysis/values.h"
#include "base/awaited.h"
#include "model/origins.h"
#include "model/profile_editor.h"
#include "model/text.h"

namespace tickwalk::internal {

namespace {

using Kind = OwnCode::Kind;
using Context = ProfileData::Context;

bool WaitsForWork(const Context& context) {
  const std::string_view lock = context.LabelOf(ProfileData::kLockLabel);
  const std::string_view call = context.LabelOf(ProfileData::kCallLabel);
  return lock == kJoinName || lock == kChildName ||
         (call.starts_with("futex") &&
          (lock.empty() || context.LabelOf(ProfileData::kHolderLabel) ==
                               ProfileData::kUnknownHolder)) ||
         StartsWithOneOf(call,
                         "epoll|poll|ppoll|select|pselect|accept|wait|rt_sig|"
                         "pause|io_getevents");
}

// Finds the samples that are some runtime's collector's or compiler's.
class Chores {
 public:
  Chores(const ProfileData& data, const OwnCode& code) : data_(data) {
    std::set<size_t> origins;
    for (const ProfileData::Function& function : data.functions)
      origins.insert(static_cast<size_t>(function.origin));
    for (const size_t origin : origins) {
      if (!LanguageOf(origin).collector.empty())
        languages_.push_back(&LanguageOf(origin));
    }
    weights_.resize(1 + 2 * languages_.size());
    for (uint32_t function = 0; function < data.functions.size(); ++function)
      of_function_.push_back(Find(code.NameOf(function)));
  }

  // Returns whether it is one.
  bool Add(const ProfileData::Sample& sample,
           std::span<const OwnCode::Frame> frames) {
    const Context& context = data_.contexts[sample.context];
    if (languages_.empty() || context.thread_state == ThreadState::kWaiting)
      return false;
    size_t chore = Find(context.thread_name);
    for (size_t i = 0; chore == 0 && i < frames.size(); ++i)
      chore = of_function_[frames[i].function];
    weights_[chore] += sample.weight;
    return chore != 0;
  }

  std::vector<RuntimeShare> List() const {
    std::vector<RuntimeShare> shares;
    for (size_t i = 0; i < languages_.size(); ++i) {
      if (weights_[2 * i + 1] + weights_[2 * i + 2] > 0)
        shares.push_back(
            {languages_[i]->name, weights_[2 * i + 1], weights_[2 * i + 2]});
    }
    return shares;
  }

 private:
  // 0 for none, and then two for each language.
  size_t Find(std::string_view name) const {
    for (size_t i = 0; i < languages_.size(); ++i) {
      if (StartsWithOneOf(name, languages_[i]->collector)) return 2 * i + 1;
      if (StartsWithOneOf(name, languages_[i]->compiler)) return 2 * i + 2;
    }
    return 0;
  }

  const ProfileData& data_;
  std::vector<const GuestLanguage*> languages_;
  std::vector<size_t> of_function_;
  std::vector<Weight> weights_;
};

// Returns for each sample whether it is a wait for work in which the program's
// code has no part.
std::vector<bool> FindIdleThreads(const ProfileData& data, const OwnCode& code,
                                  Overview& overview) {
  overview.is_idle.resize(data.contexts.size());
  std::vector<bool> is_rest(data.samples.size());
  if (!data.quantity.is_wall()) return is_rest;
  struct ThreadUse {
    Weight all = 0;
    Weight idle = 0;
    bool is_idle() const { return all > 0 && idle >= all - all / 50; }
  };
  std::map<ThreadId, ThreadUse> threads;
  std::set<uint64_t> guest_processes;
  std::vector<Kind> kinds;
  std::vector<OwnCode::Frame> frames;
  for (const ProfileData::Sample& sample : data.samples) {
    code.ListFrames(sample.stack, &frames);
    kinds.push_back(frames.empty()
                        ? Kind::kMarker
                        : code.KindOf(frames[code.FindOwn(frames)].function));
    if (kinds.back() >= Kind::kGuestLibrary)
      guest_processes.insert(data.contexts[sample.context].process);
  }
  for (size_t i = 0; i < data.samples.size(); ++i) {
    const Context& context = data.contexts[data.samples[i].context];
    ThreadUse& thread = threads[context.thread];
    thread.all += data.samples[i].weight;
    // A runtime's own threads are idle in any wait, such as one on a timer.
    const bool is_runtimes = kinds[i] < Kind::kGuestLibrary &&
                             guest_processes.contains(context.process);
    if (context.thread_state != ThreadState::kWaiting ||
        (!WaitsForWork(context) && !is_runtimes))
      continue;
    thread.idle += data.samples[i].weight;
    is_rest[i] = WaitsForWork(context) &&
                 (is_runtimes || kinds[i] == Kind::kGuestLibrary ||
                  kinds[i] == Kind::kInstalledLibrary);
  }
  if (std::ranges::none_of(threads, [](const auto& entry) {
        return entry.first != 0 && entry.second.all > 0 &&
               !entry.second.is_idle();
      }))
    return std::vector<bool>(data.samples.size());
  for (const auto& [id, thread] : threads) {
    overview.idle_threads += thread.is_idle() ? 1 : 0;
    overview.idle_weight += thread.is_idle() ? thread.all : 0;
  }
  for (size_t i = 0; i < data.contexts.size(); ++i)
    overview.is_idle[i] = threads[data.contexts[i].thread].is_idle();
  return is_rest;
}

// For each lock, the function that held it most.
std::map<std::string, std::string> FindHolders(const ProfileData& data) {
  std::map<std::string, std::string> holders;
  if (!HasValue(data, kBlockingValue)) return holders;
  for (const LockCost& lock : WeighWaits(data).locks) {
    std::map<std::string, Weight> by_function;
    for (const LockUse& use : lock.holders)
      by_function[use.functions.substr(0, use.functions.find(" < "))] +=
          use.weight;
    if (!by_function.empty()) holders[lock.name] = Heaviest(by_function).first;
  }
  return holders;
}

// Empty for time on the CPU.
std::string DescribeWait(const Context& context, const std::string& callee,
                         const std::map<std::string, std::string>& holders) {
  if (context.thread_state == ThreadState::kRunnable) return "waits for a CPU";
  if (context.thread_state != ThreadState::kWaiting) return "";
  const std::string lock = Printable(context.LabelOf(ProfileData::kLockLabel));
  const auto holder = holders.find(lock);
  if (holder != holders.end() &&
      context.LabelOf(ProfileData::kHolderLabel) != ProfileData::kUnknownHolder)
    return fmt::format("waits for {}, mostly held by {}", lock, holder->second);
  const std::string call =
      callee.empty() ? Printable(context.LabelOf(ProfileData::kCallLabel))
                     : callee;
  return fmt::format(
      "waits{}{}", call.empty() ? "" : " in " + call,
      lock.empty() || lock.starts_with("0x") ? "" : " for " + lock);
}

// The time in one of the program's functions.
struct OwnTally {
  Weight weight = 0;
  std::map<std::string_view, Weight> callees;
};

// It names the callee that has over a quarter of the time, if there is one.
std::string DescribeRunning(const OwnTally& tally, bool is_wall) {
  const char* const verb = is_wall ? "runs" : "";
  if (tally.callees.empty()) return verb;
  const auto& [callee, weight] = Heaviest(tally.callees);
  if (weight <= tally.weight / 4) return verb;
  return fmt::format("{}{}{:.0f}% of it in {}", verb, is_wall ? ", " : "",
                     Percent(weight, tally.weight), callee);
}

}  // namespace

std::vector<OwnUse> RuntimeShare::Rows() const {
  std::vector<OwnUse> rows = {
      {fmt::format("[{}'s collector]", language), "", collector},
      {fmt::format("[{}'s compiler]", language), "", compiler}};
  std::erase_if(rows, [](const OwnUse& row) { return row.weight <= 0; });
  return rows;
}

Overview MakeOverview(const ProfileData& data, const OwnCode& code) {
  Overview overview;
  const std::vector<bool> is_rest = FindIdleThreads(data, code, overview);
  std::set<std::string> programs;
  std::vector<std::string> program_of;  // By context.
  for (const Context& context : data.contexts) {
    program_of.push_back(ProgramTitle(context));
    if (!context.command.empty()) programs.insert(program_of.back());
  }
  const bool is_wall = data.quantity.is_wall();
  const std::map<std::string, std::string> holders =
      is_wall ? FindHolders(data) : std::map<std::string, std::string>();
  Chores chores(data, code);

  // By function, program and wait.
  std::map<std::tuple<std::string_view, std::string_view, std::string>,
           OwnTally>
      tallies;
  std::vector<OwnCode::Frame> frames;
  for (size_t i = 0; i < data.samples.size(); ++i) {
    const ProfileData::Sample& sample = data.samples[i];
    if (sample.weight == 0 || overview.is_idle[sample.context]) continue;
    if (is_rest[i]) {
      overview.resting_weight += sample.weight;
      continue;
    }
    code.ListFrames(sample.stack, &frames);
    if (frames.empty()) continue;
    const size_t own = code.FindOwn(frames);
    if (chores.Add(sample, frames) &&
        code.KindOf(frames[own].function) < Kind::kGuestLibrary)
      continue;
    const auto callee =
        std::find_if(frames.begin() + static_cast<std::ptrdiff_t>(own) + 1,
                     frames.end(), [&](const OwnCode::Frame& frame) {
                       return !frame.is_plumbing &&
                              code.KindOf(frame.function) != Kind::kNameless;
                     });
    static const std::string none;
    const std::string& called =
        callee != frames.end() ? code.NameOf(callee->function) : none;
    OwnTally& tally = tallies[{
        code.NameOf(frames[own].function),
        programs.size() > 1 ? program_of[sample.context] : none,
        is_wall ? DescribeWait(data.contexts[sample.context], called, holders)
                : ""}];
    tally.weight += sample.weight;
    if (!called.empty()) tally.callees[called] += sample.weight;
  }
  for (const auto& [key, tally] : tallies) {
    const auto& [function, program, wait] = key;
    OwnUse use = {std::string(function), wait, tally.weight};
    if (use.doing.empty()) use.doing = DescribeRunning(tally, is_wall);
    if (!program.empty() && !use.doing.empty())
      use.doing = fmt::format("of {}: {}", program, use.doing);
    overview.uses.push_back(std::move(use));
  }
  std::ranges::stable_sort(overview.uses, std::greater(), &OwnUse::weight);
  overview.runtimes = chores.List();
  return overview;
}

ProfileData FoldStacks(const ProfileData& data, const OwnCode& code,
                       const Folding& folding) {
  ProfileData folded;
  folded.functions = data.functions;
  std::vector<bool> is_callee;
  for (uint32_t function = 0; function < data.functions.size(); ++function) {
    folded.locations.push_back({.lines = {{function}}});
    is_callee.push_back(folding.callee &&
                        folding.callee(data.functions[function].name));
  }
  std::map<std::string, uint32_t> programs;
  std::vector<uint32_t> roots;  // By context.
  for (size_t i = 0; folding.starts_with_program && i < data.contexts.size();
       ++i) {
    const ProfileData::Function root = {ProgramFrameName(data.contexts[i]), ""};
    roots.push_back(FindOrAppend(programs, root.name, folded.functions, root));
    if (folded.locations.size() == roots.back())
      folded.locations.push_back({.lines = {{roots.back()}}});
  }
  std::vector<OwnCode::Frame> frames;
  std::vector<uint32_t> stack;
  for (const ProfileData::Sample& sample : data.samples) {
    if (!folding.skipped_contexts.empty() &&
        folding.skipped_contexts[sample.context])
      continue;
    code.ListFrames(sample.stack, &frames);
    stack.clear();
    if (!roots.empty()) stack.push_back(roots[sample.context]);
    bool has_callee = false;
    for (size_t i = 0; i < frames.size() && !has_callee; ++i) {
      has_callee = is_callee[frames[i].function];
      if (has_callee || folding.keeps_plumbing || !frames[i].is_plumbing)
        stack.push_back(frames[i].function);
    }
    if (!folding.callee) std::ranges::reverse(stack);
    if (!stack.empty() && (!folding.callee || has_callee))
      folded.samples.push_back(
          {folded.stacks.Intern(stack), 0, sample.ticks, sample.weight});
  }
  return folded;
}

}  // namespace tickwalk::internal

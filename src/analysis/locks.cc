#include "analysis/locks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/blame.h"
#include "analysis/own_code.h"
#include "analysis/values.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

using Tally = std::map<std::pair<std::string, std::string>,
                       Weight>;  // By functions and detail.

std::vector<LockUse> HeaviestFirst(const Tally& tally) {
  std::vector<LockUse> uses;
  for (const auto& [key, weight] : tally)
    uses.push_back({key.first, key.second, weight});
  std::ranges::stable_sort(uses, std::greater(), &LockUse::weight);
  return uses;
}

std::string DescribeDoing(const ProfileData::Context& context) {
  const std::string_view lock = context.LabelOf(ProfileData::kAwaitsLabel);
  const std::string_view call = context.LabelOf(ProfileData::kCallLabel);
  if (context.thread_state == ThreadState::kUnknown) return "";
  if (context.thread_state == ThreadState::kRunnable) return "with no CPU free";
  if (context.thread_state != ThreadState::kWaiting) return "running";
  return !lock.empty()   ? "waiting for " + Printable(lock)
         : !call.empty() ? "in " + Printable(call)
                         : "waiting";
}

struct LockTally {
  LockCost cost;
  Tally waiters, holders, roots;
};

// A function may wait in a lock of its own in each thread, so these are added
// up by function.
struct UnheldTally {
  Weight weight = 0;
  std::set<std::string_view> locks;
};

}  // namespace

WaitCosts WeighWaits(const ProfileData& data) {
  constexpr size_t kDepth = 3;
  const std::vector<Weight> wall =
      WeightsOf(data, ProfileData::Quantity::kWallType);
  const std::vector<Weight> blocking = WeightsOf(data, kBlockingValue);
  const std::vector<Weight> root_blocking = WeightsOf(data, kRootBlockingValue);
  const OwnCode own_code(data);
  std::map<std::string_view, LockTally> locks;
  std::map<std::pair<std::string, std::string_view>, UnheldTally>
      unheld;  // By functions and call.
  for (size_t i = 0; i < data.samples.size(); ++i) {
    const ProfileData::Context& context =
        data.contexts[data.samples[i].context];
    const bool is_wait =
        context.thread_state == ThreadState::kWaiting && wall[i] > 0;
    if (!is_wait && blocking[i] <= 0 && root_blocking[i] <= 0) continue;
    const std::string functions =
        own_code.Describe(data.samples[i].stack, kDepth);
    const std::string_view name = context.LabelOf(ProfileData::kLockLabel);
    const std::string_view holder = context.LabelOf(ProfileData::kHolderLabel);
    if (is_wait && (name.empty() || holder == ProfileData::kUnknownHolder)) {
      UnheldTally& tally =
          unheld[{functions, context.LabelOf(ProfileData::kCallLabel)}];
      tally.weight += wall[i];
      if (!name.empty()) tally.locks.insert(name);
    }
    if (name.empty()) continue;
    LockTally& lock = locks[name];
    if (is_wait) {
      lock.cost.waited += wall[i];
      if (!holder.empty())
        (holder == ProfileData::kNoHolder ? lock.cost.free
                                          : lock.cost.unknown) += wall[i];
      lock.waiters[{functions, {}}] += wall[i];
    }
    lock.cost.blocking += std::max<Weight>(blocking[i], 0);
    if (blocking[i] > 0)
      lock.holders[{functions, DescribeDoing(context)}] += blocking[i];
    if (root_blocking[i] > 0)
      lock.roots[{functions, DescribeDoing(context)}] += root_blocking[i];
  }

  WaitCosts costs;
  for (auto& [name, lock] : locks) {
    LockCost& cost = costs.locks.emplace_back(std::move(lock.cost));
    cost.name = Printable(name);
    cost.waiters = HeaviestFirst(lock.waiters);
    cost.holders = HeaviestFirst(lock.holders);
    if (lock.roots != lock.holders) cost.roots = HeaviestFirst(lock.roots);
  }
  std::ranges::stable_sort(
      costs.locks, std::greater(), [](const LockCost& cost) {
        return std::pair(
            std::max(cost.waited - cost.unknown - cost.free, cost.blocking),
            cost.waited);
      });
  Tally without_holder;
  for (const auto& [key, tally] : unheld) {
    const std::string what =
        tally.locks.empty() ? Printable(key.second)
        : tally.locks.size() == 1
            ? Printable(*tally.locks.begin())
            : fmt::format("{} locks ({})", tally.locks.size(),
                          Printable(key.second));
    without_holder[{key.first, what}] += tally.weight;
  }
  costs.without_holder = HeaviestFirst(without_holder);
  return costs;
}

}  // namespace tickwalk::internal

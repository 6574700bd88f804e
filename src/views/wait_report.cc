#include "views/wait_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/blame.h"
#include "analysis/locks.h"
#include "analysis/named_stacks.h"
#include "analysis/values.h"
#include "base/awaited.h"

namespace tickwalk::internal {
namespace {

// With `limit`, uses under a fiftieth of `whole` are left out too.
std::string WriteUses(const char* heading, const std::vector<LockUse>& uses,
                      Weight whole, size_t limit) {
  std::string out;
  for (const LockUse& use :
       std::span(uses).first(std::min(uses.size(), limit))) {
    if (limit != SIZE_MAX && use.weight < whole / 50) break;
    out += fmt::format(
        "{:10}{:11}{:8.3f}  {}{}{}\n", "", out.empty() ? heading : "",
        Seconds(use.weight), use.functions,
        use.detail.empty() || use.functions.empty() ? "" : ", ", use.detail);
  }
  return out;
}

std::string WriteLock(const LockCost& lock, size_t limit) {
  std::vector<LockUse> holders = lock.holders;
  const Weight unselected =
      lock.waited - lock.unknown - lock.free - lock.blocking;
  if (lock.unknown > 0) holders.push_back({"", "unknown", lock.unknown});
  if (lock.free > 0)
    holders.push_back(
        {"", "nobody: the next thread had yet to take it", lock.free});
  if (unselected > lock.waited / 50)
    holders.push_back({"", "code outside this selection", unselected});
  std::ranges::stable_sort(holders, std::greater(), &LockUse::weight);
  const Weight total = std::max(lock.waited, lock.blocking);
  // A chain that led nowhere else for long is not worth its lines.
  const bool has_chain =
      std::ranges::any_of(lock.holders, [&](const LockUse& use) {
        return use.detail.starts_with("waiting for") &&
               (limit == SIZE_MAX || use.weight >= total / 10);
      });
  return fmt::format("{:8.3f}  {}\n", Seconds(total), lock.name) +
         WriteUses("waited in", lock.waiters, total, limit) +
         WriteUses("held by", holders, total,
                   limit == SIZE_MAX ? limit : limit + 1) +
         (has_chain ? WriteUses("in the end", lock.roots, total, limit) : "");
}

bool HasKnownHolder(const LockCost& lock) {
  return lock.blocking > 0 || lock.waited > lock.unknown + lock.free;
}

std::string WriteLocks(const std::vector<LockCost>& locks, size_t max_locks,
                       size_t max_uses) {
  const bool is_full = max_locks == SIZE_MAX;
  const auto count = static_cast<size_t>(
      is_full ? std::ssize(locks)
              : std::ranges::count_if(locks, HasKnownHolder));
  if (count == 0) return {};
  std::string out =
      "\nLocks and their holders (`--value blocking --label lock=NAME` shows "
      "those stacks)\n seconds\n";
  for (const LockCost& lock :
       std::span(locks).first(std::min(count, max_locks)))
    out += WriteLock(lock, max_uses);
  if (count > max_locks)
    out += fmt::format("{:10}and {} more\n", "", count - max_locks);
  if (out.find(Blame::kBriefName) != std::string::npos)
    out += fmt::format(
        "{} is for holds so short that no tick fell between two looks at one. "
        "The functions "
        "that waited take the same lock.\n",
        Blame::kBriefName);
  return out;
}

}  // namespace

std::string WriteWorstLocks(const ProfileData& data) {
  if (!HasValue(data, ProfileData::Quantity::kWallType)) return "";
  std::vector<LockCost> locks = WeighWaits(data).locks;
  // A wait for another's end is seldom a fault.
  std::erase_if(locks, [](const LockCost& lock) {
    return lock.name == kJoinName || lock.name == kChildName;
  });
  return WriteLocks(locks, 1, 1);
}

std::string WriteWaits(const ProfileData& data, bool is_full) {
  constexpr size_t kMaxLocks = 5;
  constexpr size_t kMaxUses = 3;
  constexpr size_t kMaxUnheld = 8;
  if (!HasValue(data, kBlockingValue)) return {};
  const WaitCosts costs = WeighWaits(data);
  std::string out = is_full ? WriteLocks(costs.locks, SIZE_MAX, SIZE_MAX)
                            : WriteLocks(costs.locks, kMaxLocks, kMaxUses);
  if (costs.without_holder.empty()) return out;
  out +=
      "\nWaits whose holder is unknown: condition variables, semaphores, read "
      "locks, events and sleeps record none\n seconds  for, and where\n";
  const size_t count = costs.without_holder.size();
  const size_t shown = is_full ? count : std::min(count, kMaxUnheld);
  for (const LockUse& use : std::span(costs.without_holder).first(shown))
    out += fmt::format("{:8.3f}  {}{}{}\n", Seconds(use.weight), use.detail,
                       use.detail.empty() ? "" : " in ", use.functions);
  if (shown < count)
    out += fmt::format("{:10}and {} more\n", "", count - shown);
  return out;
}

std::string WriteCriticalPath(const ProfileData& data, bool is_full) {
  constexpr int kMaxLongSteps = 40;
  const std::vector<ProfileData::Step>& steps = data.critical_path;
  if (steps.empty()) return {};
  const Nanos length = steps.back().end - steps.front().begin;
  const Nanos least = is_full || steps.size() <= kMaxLongSteps
                          ? Nanos()
                          : length / kMaxLongSteps;
  std::string out = fmt::format(
      "\nCritical path: {:.3f} s in {} step{}\n   start  seconds  thread, and "
      "where most of that went\n",
      Seconds(length.count()), steps.size(), steps.size() == 1 ? "" : "s");
  const auto is_long = [least](const ProfileData::Step& step) {
    return step.end - step.begin >= least;
  };
  for (auto step = steps.begin(); step != steps.end();) {
    const auto next =
        std::max(std::find_if(step, steps.end(), is_long), step + 1);
    out += fmt::format("{:8.3f} {:8.3f}  ", Seconds(step->begin.count()),
                       Seconds(((next - 1)->end - step->begin).count()));
    const ProfileData::Context& context = data.contexts[step->context];
    if (next - step > 1) {
      out += fmt::format("{} short steps\n", next - step);
    } else {
      const bool is_process =
          context.thread == context.process && !context.command.empty();
      out += fmt::format(
          "{}{}{}{}\n",
          is_process ? ProcessTitle(context) : ThreadTitle(context),
          step->functions.empty() ? "" : ": ", step->functions,
          step->lock.empty() ? ""
                             : fmt::format("  [awaited as {}]", step->lock));
    }
    step = next;
  }
  return out;
}

}  // namespace tickwalk::internal

#include "ledger/ledger.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

// `amount` times `part` over `whole`, without overflow.
Nanos ScaleTime(Nanos amount, Nanos part, Nanos whole) {
  return part >= whole
             ? amount
             : std::chrono::floor<Nanos>(amount * (1.0 * part / whole));
}

}  // namespace

Nanos Ledger::CloseThread(Owner owner, const Balance& balance, Nanos used) {
  constexpr size_t kMaxShortfalls = 2000;  // This only bounds memory.
  // A short process spends much of its time where no tick can fall, so the
  // others' ticks say little about it.
  const bool ends_process = owner.thread == owner.process;
  const bool is_short = !ends_process && used < step_ && balance.count <= 1;
  const bool has_sample = balance.last_sample != kNoSample;
  const Nanos excess = has_sample ? std::clamp(balance.sampled - used, Nanos(),
                                               balance.last_weight)
                                  : Nanos();
  // A process's last count leaves out what the kernel then spends to end it.
  // That work undoes its start, so it is no longer than its time so far, or
  // than a step.
  Shortfall shortfall = {std::move(owner),
                         std::max(used - balance.sampled, Nanos()),
                         ends_process ? std::min(used, step_) : Nanos()};

  Group& group = groups_[{shortfall.owner.program, is_short}];
  if (group.rest.owner.program.empty())
    group.rest.owner.program = shortfall.owner.program;
  Nanos* const stand_in = has_sample && (is_short || excess > Nanos())
                              ? &group.stand_ins[balance.last_sample]
                              : nullptr;
  if (shortfall_count_ == kMaxShortfalls) {
    group.rest.time += shortfall.time;
    group.rest.max_exit_time += shortfall.max_exit_time;
  } else if (shortfall.time + shortfall.max_exit_time > Nanos()) {
    group.shortfalls.push_back(std::move(shortfall));
    ++shortfall_count_;
  }
  // Nothing after this line can throw.
  if (stand_in != nullptr) *stand_in += is_short ? balance.last_weight : excess;
  if (is_short && has_sample) ++group.ticked_threads;
  group.taken_back += excess;
  return excess;
}

Nanos Ledger::shortfall() const {
  Nanos sum{};
  for (const auto& [key, group] : groups_) {
    sum += group.rest.time;
    for (const Shortfall& shortfall : group.shortfalls) sum += shortfall.time;
  }
  return sum;
}

// Moves time from the shortfalls to estimated entries, and returns how much.
Nanos Ledger::Estimate(const Group& group, Nanos budget,
                       std::vector<Shortfall>& shortfalls,
                       std::vector<Entry>& entries) {
  // From n ticks a function's share has a standard error of at most 1/(2 sqrt
  // n). With 16, two such errors are a quarter. Fewer stand only for what they
  // weighed.
  constexpr size_t kFewestTicks = 16;
  Nanos wanted{};
  for (const Shortfall& shortfall : shortfalls) wanted += shortfall.time;
  Nanos stand_in_sum{};
  for (const auto& [sample, weight] : group.stand_ins) stand_in_sum += weight;
  if (stand_in_sum == Nanos()) return {};
  const Nanos total = std::min(
      {wanted, budget,
       group.ticked_threads >= kFewestTicks ? wanted : group.taken_back});

  Nanos left = total;
  auto next = shortfalls.begin();
  for (const auto& [sample, weight] : group.stand_ins) {
    Nanos share = ScaleTime(left, weight,
                            std::exchange(stand_in_sum, stand_in_sum - weight));
    for (left -= share; share > Nanos();) {
      const Nanos part = std::min(share, next->time);
      if (part > Nanos()) entries.push_back({next->owner, part, sample});
      share -= part;
      if ((next->time -= part) == Nanos()) ++next;
    }
  }
  return total;
}

std::vector<Ledger::Entry> Ledger::Settle(std::optional<Gap> gap) {
  std::vector<Entry> entries;
  Nanos budget = Nanos::max();
  if (gap) {
    const Nanos own = std::max(std::min(gap->own_time, gap->time), Nanos());
    if (own > Nanos()) entries.push_back({{.program = "tickwalk"}, own});
    budget =
        std::max(gap->time - own, gap->may_be_short ? shortfall() : Nanos());
  }
  std::vector<Shortfall> unsampled;
  for (const auto& [key, group] : groups_) {
    std::vector<Shortfall> shortfalls = group.shortfalls;
    shortfalls.push_back(group.rest);
    budget -= Estimate(group, budget, shortfalls, entries);
    unsampled.insert(unsampled.end(), shortfalls.begin(), shortfalls.end());
  }
  Nanos known{};
  Nanos max_exit_time{};
  for (const Shortfall& shortfall : unsampled) {
    known += shortfall.time;
    max_exit_time += shortfall.max_exit_time;
  }
  // A thread's shortfall may be from before this profile, and then they exceed
  // the total.
  const Nanos total = gap ? budget : known;
  Nanos left = total;
  for (const Shortfall& shortfall : unsampled) {
    const Nanos weight = std::min(
        left, ScaleTime(shortfall.time, total, known) +
                  ScaleTime(shortfall.max_exit_time,
                            std::max(total - known, Nanos()), max_exit_time));
    if (weight > Nanos()) entries.push_back({shortfall.owner, weight});
    left -= weight;
  }
  if (left > Nanos()) entries.push_back({{}, left});
  groups_.clear();
  shortfall_count_ = 0;
  return entries;
}

}  // namespace tickwalk::internal

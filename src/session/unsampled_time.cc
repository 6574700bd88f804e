#include "session/unsampled_time.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tickwalk::internal {

void UnsampledTime::NoteEnd(Share share) {
  constexpr size_t kMaxShares = 2000;
  const auto node = sampled_.extract(share.thread);
  const Sampled sampled = node ? node.mapped() : Sampled();
  // A short process spends much of its time where no tick can fall.
  const bool is_short = share.exits == 0 && share.time < step_;
  Group& group = groups_[{share.program, is_short}];
  if (is_short) group.used += share.time;
  if (is_short && sampled.last_sample != kNoSample) {
    group.weights[sampled.last_sample] += sampled.time;
    ++group.ticks;
  }

  const Nanos balance = share.time - sampled.time - group.excess;
  share.time = std::max(balance, Nanos());
  group.excess = share.time - balance;
  if (share.time == Nanos() && share.exits == 0) return;
  if (++share_count_ <= kMaxShares)
    return group.shares.push_back(std::move(share));
  group.rest.program = share.program;
  group.rest.time += share.time;
  group.rest.exits += share.exits;
}

std::vector<UnsampledTime::StandIns> UnsampledTime::TakeStandIns() {
  constexpr size_t kFewestTicks = 8;
  std::vector<StandIns> all;
  for (auto& [key, group] : groups_) {
    Nanos sampled{};
    for (const auto& [sample, weight] : group.weights) sampled += weight;
    // A smaller gap is only the noise of sampling.
    if (group.ticks < kFewestTicks || sampled == Nanos() ||
        group.used <= sampled * 6 / 5)
      continue;
    // About a tenth goes on starting and ending them, where no tick can fall.
    const double growth = 0.9 * group.used / sampled - 1;
    for (auto& [sample, weight] : group.weights)
      weight = std::chrono::round<Nanos>(weight * growth);
    all.push_back({key.first, group.used, group.ticks, std::move(group.weights),
                   growth >= 1});
    group = {};
  }
  return all;
}

std::vector<UnsampledTime::Share> UnsampledTime::Take(Nanos missed) {
  constexpr Nanos kLongestExit = std::chrono::milliseconds(1);
  constexpr size_t kMaxThreads = 50'000;
  std::vector<Share> shares;
  for (auto& [key, group] : std::exchange(groups_, {})) {
    std::ranges::move(group.shares, std::back_inserter(shares));
    shares.push_back(std::move(group.rest));
  }
  share_count_ = 0;
  // Not every thread says that it ends. Forgetting one only moves time between
  // the shares.
  if (sampled_.size() > kMaxThreads) sampled_.clear();
  for (auto& [thread, sampled] : sampled_) sampled.last_sample = kNoSample;

  Nanos known{};
  int64_t exits = 0;
  for (const Share& share : shares) {
    known += share.time;
    exits += share.exits;
  }
  // A process cannot report what the kernel then spends to end it.
  const Nanos each_exit =
      exits != 0 ? std::clamp((missed - known) / exits, Nanos(), kLongestExit)
                 : Nanos();
  const double scale = known > missed ? 1.0 * missed / known : 1;
  for (Share& share : shares) {
    share.time =
        std::chrono::floor<Nanos>(share.time * scale) + share.exits * each_exit;
    missed -= share.time;
  }
  shares.push_back({.time = missed});
  std::erase_if(shares,
                [](const Share& share) { return share.time <= Nanos(); });
  return shares;
}

}  // namespace tickwalk::internal

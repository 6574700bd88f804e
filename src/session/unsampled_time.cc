#include "session/unsampled_time.h"

#include <algorithm>
#include <utility>

namespace tickwalk::internal {

void UnsampledTime::NoteEnd(Share share) {
  constexpr size_t kMaxShares = 2000;
  if (const auto sampled = sampled_.extract(share.thread))
    share.time -= sampled.mapped();
  Nanos& excess = excess_[share.program];
  const Nanos balance = share.time - excess;
  share.time = std::max(balance, Nanos());
  excess = share.time - balance;
  if (share.time == Nanos() && share.exits == 0) return;
  if (shares_.size() < kMaxShares) return shares_.push_back(std::move(share));
  Share& whole = by_program_[share.program];
  whole.program = share.program;
  whole.time += share.time;
  whole.exits += share.exits;
}

std::vector<UnsampledTime::Share> UnsampledTime::Take(Nanos missed) {
  constexpr Nanos kLongestExit = std::chrono::milliseconds(1);
  constexpr size_t kMaxThreads = 50'000;
  std::vector<Share> shares = std::exchange(shares_, {});
  for (auto& [program, share] : std::exchange(by_program_, {}))
    shares.push_back(std::move(share));
  excess_.clear();
  // Not every thread says that it ends. Forgetting one only moves time between
  // the shares.
  if (sampled_.size() > kMaxThreads) sampled_.clear();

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

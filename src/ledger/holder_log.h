#ifndef TICKWALK_LEDGER_HOLDER_LOG_H_
#define TICKWALK_LEDGER_HOLDER_LOG_H_

#include <algorithm>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/guarded_call.h"
#include "base/holder.h"

namespace tickwalk::internal {

// Who held the lock at each moment of one wait, which can last through many
// holders. A change is placed halfway between the two looks around it. Only
// from its first look to its last is a hold sure, so the rest of it counts as
// brief.
class HolderLog {
 public:
  void Clear() { holds_.clear(); }

  // With `is_lasting`, all of the hold is sure. A look is lost if memory has
  // run out.
  void Add(TimePoint time, Holder holder, bool is_lasting) noexcept {
    if (!holds_.empty() && holds_.back().holder == holder) {
      holds_.back().last_look = time;
    } else {
      ValueOrEmpty([&] {
        return holds_.emplace_back(Hold{holder, time, time, is_lasting});
      });
    }
  }

  // Cuts the time before `end` into pieces, and passes on each piece's end,
  // length and holder. It forgets the holds that are over.
  template <typename Visit>
  void Split(TimePoint end, Nanos length, Visit visit) {
    if (holds_.empty()) return visit(end, length, Holder());
    TimePoint begin = end - length;
    const auto pass_until = [&](TimePoint until, Holder holder) {
      until = std::min(until, end);
      if (until > begin)
        visit(until, until - std::exchange(begin, until), holder);
    };
    for (auto hold = holds_.begin();; ++hold) {
      const TimePoint change =
          hold + 1 == holds_.end()
              ? end
              : hold->last_look +
                    ((hold + 1)->first_look - hold->last_look) / 2;
      const bool has_edges =
          hold->holder.kind == Holder::Kind::kThread && !hold->is_lasting;
      const Holder at_edge = {hold->holder.id, has_edges
                                                   ? Holder::Kind::kBriefThread
                                                   : hold->holder.kind};
      if (has_edges && hold->last_look > hold->first_look) {
        pass_until(hold->first_look, at_edge);
        pass_until(hold->last_look, hold->holder);
      }
      pass_until(change, at_edge);
      if (change < end) continue;
      holds_.erase(holds_.begin(), hold);
      return;
    }
  }

 private:
  struct Hold {
    Holder holder;
    TimePoint first_look;
    TimePoint last_look;
    bool is_lasting;
  };

  std::vector<Hold> holds_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_HOLDER_LOG_H_

#ifndef TICKWALK_LEDGER_HOLDER_LOG_H_
#define TICKWALK_LEDGER_HOLDER_LOG_H_

#include <cstddef>
#include <vector>

#include "base/clock.h"
#include "base/guarded_call.h"
#include "base/holder.h"

namespace tickwalk::internal {

// Who held the lock at each moment of one wait, which can last through many
// holders. A change is placed halfway between the two looks around it.
class HolderLog {
 public:
  void Clear() { holds_.clear(); }

  // With `is_lasting`, one look is enough to believe that the holder's ticks
  // nearby are inside its hold. A look is lost if memory has run out.
  void Add(TimePoint time, Holder holder, bool is_lasting) noexcept;

  // Cuts the time before `end` into one piece for each holder, and passes on
  // each piece's end, length and holder. It forgets the holds that are over.
  template <typename Visit>
  void Split(TimePoint end, Nanos length, Visit visit) {
    TimePoint begin = end - length;
    size_t index = 0;
    for (; index + 1 < holds_.size(); ++index) {
      const Hold& hold = holds_[index];
      const TimePoint change =
          hold.last_look + (holds_[index + 1].first_look - hold.last_look) / 2;
      if (change >= end) break;
      if (change <= begin) continue;
      visit(change, change - begin, hold.Shown());
      begin = change;
    }
    visit(end, end - begin, holds_.empty() ? Holder() : holds_[index].Shown());
    holds_.erase(holds_.begin(),
                 holds_.begin() + static_cast<std::ptrdiff_t>(index));
  }

 private:
  struct Hold {
    Holder Shown() const {
      return holder.kind == Holder::Kind::kThread && !is_lasting
                 ? Holder{holder.id, Holder::Kind::kBriefThread}
                 : holder;
    }

    Holder holder;
    TimePoint first_look;
    TimePoint last_look;
    bool is_lasting;
  };

  std::vector<Hold> holds_;
};

inline void HolderLog::Add(TimePoint time, Holder holder,
                           bool is_lasting) noexcept {
  if (!holds_.empty() && holds_.back().holder == holder) {
    holds_.back().last_look = time;
    holds_.back().is_lasting = true;
    return;
  }
  ValueOrEmpty([&] {
    return holds_.emplace_back(Hold{holder, time, time, is_lasting});
  });
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_HOLDER_LOG_H_

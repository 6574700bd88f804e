#ifndef TICKWALK_LEDGER_CENSUS_H_
#define TICKWALK_LEDGER_CENSUS_H_

#include <unordered_map>
#include <vector>

#include "base/clock.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// What is known of the lives of all the watched threads.
class Census {
 public:
  void NoteStart(ThreadId id, TimePoint time) {
    if (id >= kMaxId) return;
    if (id >= has_ended_.size()) has_ended_.resize(static_cast<size_t>(id) + 1);
    if (has_ended_[static_cast<size_t>(id)]) reused_at_[id] = time;
  }
  void NoteEnd(ThreadId id) noexcept {
    if (id < has_ended_.size()) has_ended_[static_cast<size_t>(id)] = true;
    reused_at_.erase(id);
  }
  // Whether another thread had this id at some moment after `time`.
  bool WasReusedAfter(ThreadId id, TimePoint time) const {
    const auto found = reused_at_.find(id);
    return found != reused_at_.end() && found->second > time;
  }

  TimePoint alive_at;  // When every watched thread was last known to exist.

 private:
  static constexpr ThreadId kMaxId = 1 << 22;  // Linux has no larger one.

  std::vector<bool> has_ended_;  // By id.
  std::unordered_map<ThreadId, TimePoint> reused_at_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_CENSUS_H_

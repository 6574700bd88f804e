#ifndef TICKWALK_ANALYSIS_ACTIVITY_H_
#define TICKWALK_ANALYSIS_ACTIVITY_H_

#include <map>
#include <span>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// What each thread of a wall-clock profile did, in order of time.
class Activity {
 public:
  // The times are sampled, so neighbours may overlap a little or leave a gap.
  // On a CPU the stack is that of the stretch's end.
  struct Stretch {
    Nanos Overlap(Nanos from, Nanos to) const {
      return std::max(std::min(end, to) - std::max(begin, from), Nanos());
    }

    Nanos begin;
    Nanos end;
    uint32_t stack;
    uint32_t context;
    Holder holder;
    SpanIds spans = {};  // Only of a wait that has a holder.
  };
  struct History {
    // From the first that ends after `time`.
    std::span<const Stretch> After(Nanos time) const;

    uint64_t process = 0;
    Nanos begin = Nanos::max();
    Nanos end = Nanos::min();
    std::vector<Stretch> stretches;  // By their end.
  };

  Activity() = default;
  explicit Activity(const ProfileData& data);  // Its whole timeline.

  // The other calls need a Sort after this one.
  void Add(const ProfileData& data, const ProfileData::Tick& tick,
           const SpanIds& spans);
  void Sort(const ProfileData& data);
  // A thread that has no stretch left is forgotten too.
  void ForgetUntil(Nanos time);

  size_t size() const { return size_; }  // In stretches.
  const std::map<ThreadId, History>& threads() const { return threads_; }
  const History* Find(ThreadId thread) const;
  std::span<const ThreadId> ThreadsOf(uint64_t process) const {
    return Listed(by_process_, process);
  }
  // Each child's first thread, which has the child's id.
  std::span<const ThreadId> ChildrenOf(uint64_t process) const {
    return Listed(by_parent_, process);
  }

 private:
  using Lists = std::map<uint64_t, std::vector<ThreadId>>;
  static std::span<const ThreadId> Listed(const Lists& lists, uint64_t key);

  std::map<ThreadId, History> threads_;
  Lists by_process_;
  Lists by_parent_;
  size_t size_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_ACTIVITY_H_

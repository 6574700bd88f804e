#ifndef TICKWALK_ANALYSIS_BLAME_H_
#define TICKWALK_ANALYSIS_BLAME_H_

#include <compare>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>

#include "analysis/activity.h"

namespace tickwalk::internal {

// The values that a wall-clock profile has beside `wall`. Each has samples of
// its own, with the label of the lock and no other weight.
inline constexpr char kBlockingValue[] = "blocking";
// The same time, passed on whenever the holder was waiting for another.
inline constexpr char kRootBlockingValue[] = "root_blocking";
inline bool IsBlameValue(std::string_view name) {
  return name == kBlockingValue || name == kRootBlockingValue;
}

// Charges each moment of a wait to the stack that its holder had then.
class Blame {
 public:
  // Frames for a holder whose stack is not known.
  static constexpr char kBriefName[] = "[held briefly]";
  static constexpr char kUnsampledName[] = "[holder unsampled]";
  static constexpr char kSomeThreadName[] = "[one of several threads]";

  // How much of what a holder did from `begin` to `end` is to count, from 0
  // to 1.
  using Share = std::function<double(ThreadId holder, Nanos begin, Nanos end)>;

  Blame() = default;
  // From the profile's timeline, in place of the blame that it has.
  Blame(const ProfileData& data, const Share& share);

  // Ticks may come some seconds late, and in any order. Its memory is bounded,
  // but for one total for each stack and lock. Without memory a tick is lost.
  void Add(const ProfileData& data, const ProfileData::Tick& tick,
           const SpanIds& spans = {}) noexcept;
  // Stops telling other spans' waits apart.
  void KeepSpans(const std::unordered_set<SpanId>& wanted);
  // Gives the profile both values, in place of any that it has. `data` is the
  // one that the ticks were of, or a part of it. If this throws, it has the
  // same samples.
  void Write(ProfileData& data,
             const std::unordered_set<SpanId>* wanted_spans = nullptr) const;

  size_t size() const { return totals_.size(); }

 private:
  class Pass;
  static constexpr uint32_t kNone = UINT32_MAX;
  // What was held up.
  struct Victim {
    auto operator<=>(const Victim&) const = default;

    uint32_t lock = 0;         // An index into `locks_`.
    uint32_t context = kNone;  // The waiter's, if it was in a span.
    SpanIds spans = {};
  };
  struct Culprit {
    auto operator<=>(const Culprit&) const = default;

    uint32_t stack = kNone;
    uint32_t context = kNone;
    std::string_view frame =
        {};  // One of the names above, in place of a stack.
    bool is_estimated = false;
    Victim victim = {};
  };
  struct Total {
    double blocking = 0;
    double root_blocking = 0;
  };

  void Settle(const ProfileData& data, Nanos until, const Share& share = {});
  ProfileData::Context ContextOf(const ProfileData& data,
                                 const Culprit& culprit) const;

  Activity activity_;
  Nanos newest_{};
  Nanos settled_at_{};  // What `newest_` was at the last Settle.
  std::vector<std::string> locks_;
  std::map<std::string, uint32_t, std::less<>> lock_indexes_;
  std::map<Culprit, Total> totals_;
};

// Whether the profile has those values, and the times to work them out again.
bool CanRecountBlame(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_BLAME_H_

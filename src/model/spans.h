#ifndef TICKWALK_MODEL_SPANS_H_
#define TICKWALK_MODEL_SPANS_H_

#include <algorithm>
#include <functional>
#include <span>

#include "model/profile_data.h"

namespace tickwalk::internal {

// Chooses which of one name's spans to keep: the slowest, and a sample of the
// rest. That is priority sampling (Duffield, Lund and Thorup): a span is kept
// if its weight over a random fraction is among the largest, and its id gives
// that fraction. Sums over the sample are right on average, whatever the
// weights.
class SpanSieve {
 public:
  // Whether it is worth adding.
  bool MightKeep(SpanId id, Nanos duration, double weight) const {
    return duration > least_slow_ || PriorityOf(id, weight) > threshold_;
  }

  // Leaves the `count` / 4 slowest and `count` in all. An item has an `id`, a
  // `duration` and a `weight`, and gets its `stands_for`. It allocates nothing.
  template <typename Item>
  void Sift(std::vector<Item>& items, size_t count) {
    const auto priority = [](const Item& item) {
      return PriorityOf(item.id, item.weight);
    };
    const auto at = [&items](size_t index) {
      return items.begin() + static_cast<std::ptrdiff_t>(index);
    };
    if (items.size() > count) {
      std::ranges::nth_element(items, at(count / 4), std::greater(),
                               &Item::duration);
      least_slow_ = std::max(least_slow_, at(count / 4)->duration);
    }
    // Of equal ones none counts as slowest, since only some were offered.
    const auto rest = std::partition(
        items.begin(), items.end(),
        [this](const Item& item) { return item.duration > least_slow_; });
    if (items.size() > count) {
      std::ranges::nth_element(rest, at(count), items.end(), std::greater(),
                               priority);
      threshold_ = std::max(threshold_, priority(*at(count)));
    }
    for (auto item = items.begin(); item != items.end(); ++item)
      item->stands_for =
          item < rest ? 1 : std::max(threshold_ / item->weight, 1.0);
    items.erase(std::remove_if(rest, items.end(),
                               [&](const Item& item) {
                                 return priority(item) <= threshold_;
                               }),
                items.end());
  }

 private:
  static double PriorityOf(SpanId id, double weight) {
    return weight * static_cast<double>(SpanId{1} << SpanLabel::kIdBits) /
           static_cast<double>(id);
  }

  Nanos least_slow_{};
  double threshold_ = 0;
};

// Leaves the other spans out, but not their samples.
void KeepSpans(ProfileData& data,
               const std::function<bool(const KeptSpan&)>& is_wanted);

// Keeps about `count` spans of each name, which stand for the others too.
void ThinSpans(ProfileData& data, size_t count);

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_SPANS_H_

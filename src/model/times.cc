#include "model/times.h"

#include <algorithm>

namespace tickwalk::internal {

using Tick = ProfileData::Tick;

void SplitTicksAt(ProfileData& data, Nanos time) {
  // A thread's first tick may weigh more than the time before it.
  if (!data.quantity.is_time() || time <= Nanos()) return;
  for (size_t i = data.timeline.size(); i-- > 0;) {
    Tick& tick = data.timeline[i];
    if (tick.time < time || (tick.time - time).count() >= tick.weight) continue;
    const Weight weight = tick.weight - (tick.time - time).count();
    const double share =
        static_cast<double>(weight) / static_cast<double>(tick.weight);
    const Tick earlier = {tick.sample,
                          static_cast<uint32_t>(share * tick.count),
                          time - Nanos(1), weight, tick.holder};
    tick.count -= earlier.count;
    tick.weight -= earlier.weight;
    data.timeline.push_back(earlier);
  }
}

void CoarsenTimes(std::vector<Tick>& timeline, size_t count) noexcept {
  if (timeline.size() <= count) return;
  std::sort(timeline.begin(), timeline.end(), [](const Tick& a, const Tick& b) {
    return std::tie(a.sample, a.holder.id, a.holder.kind, a.time) <
           std::tie(b.sample, b.holder.id, b.holder.kind, b.time);
  });
  for (Nanos step = std::chrono::milliseconds(1);
       timeline.size() > count && step < std::chrono::years(1); step *= 2) {
    size_t last = 0;
    for (size_t i = 1; i < timeline.size(); ++i) {
      Tick& kept = timeline[last];
      const Tick tick = timeline[i];
      if (tick.sample == kept.sample && tick.holder == kept.holder &&
          tick.time / step == kept.time / step &&
          tick.count <= UINT32_MAX - kept.count) {
        kept = {tick.sample, kept.count + tick.count, tick.time,
                kept.weight + tick.weight, tick.holder};
      } else {
        timeline[++last] = tick;
      }
    }
    timeline.resize(last + 1);
  }
}

}  // namespace tickwalk::internal

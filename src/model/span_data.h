#ifndef TICKWALK_MODEL_SPAN_DATA_H_
#define TICKWALK_MODEL_SPAN_DATA_H_

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/label_text.h"

namespace tickwalk::internal {

// One of the spans that a profile has kept. The samples inside it have its id.
struct KeptSpan {
  SpanId id = 0;
  std::string name;
  std::string trace_id = {};
  uint32_t context = 0;  // Its labels, and the thread that ended it.
  Nanos end{};           // From the profile's start.
  Nanos duration{};
  // Over 1 if it was drawn at random, from about that many like it.
  double stands_for = 1;
  bool is_scaled = false;  // Its samples have been multiplied by that.
};

// All the spans of one name, kept or not.
struct SpanTally {
  // Durations in one bucket differ by at most a 32nd.
  static constexpr int kFineBits = 5;
  static constexpr uint32_t kBuckets = 56 << kFineBits;
  static uint32_t BucketOf(Nanos duration) {
    const auto count = static_cast<uint64_t>(duration.count());
    const int shift =
        std::max(static_cast<int>(std::bit_width(count)) - kFineBits - 1, 0);
    return std::min(
        static_cast<uint32_t>((count >> shift) +
                              (static_cast<uint64_t>(shift) << kFineBits)),
        kBuckets - 1);
  }
  static Nanos MiddleOf(uint32_t bucket) {
    const uint32_t shift = std::max(bucket >> kFineBits, 1U) - 1;
    return Nanos((int64_t{2 * (bucket - (shift << kFineBits)) + 1} << shift) /
                 2);
  }

  uint64_t lost = 0;  // Counted, but with no duration, since a buffer was full.
  double seconds = 0;
  std::map<uint32_t, uint64_t> counts;  // By bucket.
};

struct SpanFigures {
  static constexpr double kPercentiles[] = {50, 90, 99, 99.9, 100};

  std::string name;
  double count = 0;  // With those that were lost.
  uint64_t lost = 0;
  size_t kept = 0;
  bool is_estimated = false;  // The figures come from a sample of the spans.
  double seconds = 0;
  Nanos percentiles[std::size(kPercentiles)] = {};
};

// What `--span` and `--slowest` have chosen.
struct SpanChoice {
  // One place's amount for each span, in the unit of the profile's weights.
  struct Difference {
    std::string functions;  // These two are printable.
    std::string doing;
    double slow = 0;
    double rest = 0;
  };

  SpanFigures all;
  std::optional<double> percent = {};
  // These are of the slowest, or of all if there is no percentage.
  double count = 0;
  double seconds = 0;
  bool is_estimated = false;
  std::optional<double> seconds_off_cpu = {};  // On the CPU clock.
  std::vector<Difference> differences = {};    // The largest first.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_SPAN_DATA_H_

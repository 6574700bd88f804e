#ifndef TICKWALK_ANALYSIS_SPANS_H_
#define TICKWALK_ANALYSIS_SPANS_H_

#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// The one with most time comes first.
std::vector<SpanFigures> MeasureAllSpans(const ProfileData& data);

struct DurationCount {
  Nanos duration;
  double count;
};
struct SpansOfName {
  SpanFigures figures;
  // Shortest first. Where not all spans were kept, near durations are joined.
  std::vector<DurationCount> durations;
  std::vector<const KeptSpan*> kept;  // Slowest first.
};
// In the order of MeasureAllSpans.
std::vector<SpansOfName> ListSpansByName(const ProfileData& data);

// Keeps the spans of that name, and the samples inside them.
void KeepSpansNamed(ProfileData& data, const std::string& name);
// Then keeps the slowest of those. A span that stands for several has its
// samples multiplied by that, and marked as estimates.
void KeepSlowestSpans(ProfileData& data, double percent);

// Adds to the `span_choice` of `slowest` how it differs from the rest of `all`.
void CompareWithOtherSpans(ProfileData& slowest, const ProfileData& all);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_SPANS_H_

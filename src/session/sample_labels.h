// Reads the text of SampleLabels.
#ifndef TICKWALK_SESSION_SAMPLE_LABELS_H_
#define TICKWALK_SESSION_SAMPLE_LABELS_H_

#include <string>
#include <string_view>

#include "base/label_text.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

// Sorted. Of two labels with one key, the innermost is kept. Each name of an
// open span is a label too.
ProfileData::Labels ListLabels(std::string_view text);
// Sorted.
SpanIds ListSpanIds(std::string_view text);
// The spans keep their names.
std::string WithoutSpanIds(std::string_view text);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_SAMPLE_LABELS_H_

#include "session/sample_labels.h"

#include <algorithm>

namespace tickwalk::internal {

ProfileData::Labels ListLabels(std::string_view text) {
  ProfileData::Labels labels;
  ForEachLabel(text, [&](std::string_view key, std::string_view value) {
    const std::optional<SpanLabel> span = SpanLabel::Read(key, value);
    if (span) {
      key = ProfileData::kSpanLabel;
      value = span->name;
    }
    if (std::ranges::none_of(labels, [&](const auto& label) {
          return label.first == key && (!span || label.second == value);
        }))
      labels.emplace_back(key, value);
  });
  std::ranges::sort(labels);
  return labels;
}

SpanIds ListSpanIds(std::string_view text) {
  SpanIds ids;
  ForEachLabel(text, [&](std::string_view key, std::string_view value) {
    const SpanId id = SpanLabel::Read(key, value).value_or(SpanLabel()).id;
    if (id != 0 && std::ranges::count(ids, id) == 0) ids.push_back(id);
  });
  std::ranges::sort(ids);
  return ids;
}

std::string WithoutSpanIds(std::string_view text) {
  std::string out;
  ForEachLabel(text, [&](std::string_view key, std::string_view value) {
    if (const std::optional<SpanLabel> span = SpanLabel::Read(key, value)) {
      char label[SpanLabel::kMaxSize];
      out.append(label, SpanLabel{0, span->name}.Write(label));
    } else {
      out.append(key).append(1, '\0').append(value).append(1, '\0');
    }
  });
  return out;
}

}  // namespace tickwalk::internal

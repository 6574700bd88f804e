#include "model/spans.h"

#include <unordered_set>

#include "base/hash.h"

namespace tickwalk::internal {

void KeepSpans(ProfileData& data,
               const std::function<bool(const KeptSpan&)>& is_wanted) {
  std::erase_if(data.spans, [&](const KeptSpan& span) {
    if (is_wanted(span)) return false;
    data.span_tallies.erase(span.name);
    return true;
  });
}

void ThinSpans(ProfileData& data, size_t count) {
  struct Item {
    SpanId id;
    Nanos duration;
    double weight;
    KeptSpan* span;
    double stands_for = 1;
  };
  std::map<std::string_view, std::vector<Item>> by_name;
  for (KeptSpan& span : data.spans) {
    // An earlier draw has already depended on the id, so this one needs other
    // random bits.
    const SpanId draw =
        MixHash(MixHash(count, span.id), 0) >> (64 - SpanLabel::kIdBits) | 1;
    by_name[span.name].push_back(
        {draw, span.duration,
         span.stands_for * static_cast<double>(span.duration.count() + 1),
         &span});
  }
  std::vector<KeptSpan> kept;
  std::unordered_set<SpanId> ids;
  for (auto& [name, items] : by_name) {
    SpanSieve().Sift(items, count);
    for (const Item& item : items) {
      kept.push_back(*item.span);
      kept.back().stands_for *= item.stands_for;
      ids.insert(item.span->id);
    }
  }
  data.spans = std::move(kept);
  for (ProfileData::Context& context : data.contexts)
    std::erase_if(context.spans, [&](SpanId id) { return !ids.contains(id); });
}

}  // namespace tickwalk::internal

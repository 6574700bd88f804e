#include "analysis/spans.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "analysis/filter.h"
#include "analysis/locks.h"
#include "analysis/own_code.h"
#include "analysis/values.h"
#include "model/profile_editor.h"
#include "model/spans.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

uint64_t CountOf(const SpanTally& tally) {
  uint64_t count = 0;
  for (const auto& [bucket, in_bucket] : tally.counts) count += in_bucket;
  return count;
}

// One name's kept spans, slowest first, and its tally.
struct Named {
  // The tally says more only if some spans were not kept.
  bool needs_tally() const {
    return tally != nullptr && CountOf(*tally) > spans.size();
  }

  std::vector<const KeptSpan*> spans;
  const SpanTally* tally = nullptr;
};

std::map<std::string_view, Named> GroupByName(const ProfileData& data) {
  std::map<std::string_view, Named> groups;
  for (const KeptSpan& span : data.spans)
    groups[span.name].spans.push_back(&span);
  for (const auto& [name, tally] : data.span_tallies)
    groups[name].tally = &tally;
  for (auto& [name, group] : groups)
    std::ranges::stable_sort(group.spans, std::greater(), &KeptSpan::duration);
  return groups;
}

std::vector<DurationCount> DurationsOf(const Named& group) {
  std::vector<DurationCount> all;
  if (!group.needs_tally()) {
    for (auto span = group.spans.rbegin(); span != group.spans.rend(); ++span)
      all.push_back({(*span)->duration, (*span)->stands_for});
    return all;
  }
  const Nanos longest =
      group.spans.empty() ? Nanos::max() : group.spans[0]->duration;
  for (const auto& [bucket, count] : group.tally->counts)
    all.push_back({std::min(SpanTally::MiddleOf(bucket), longest),
                   static_cast<double>(count)});
  return all;
}

SpanFigures Measure(std::string_view name, const Named& group) {
  SpanFigures figures = {.name = std::string(name), .kept = group.spans.size()};
  const std::vector<DurationCount> durations = DurationsOf(group);
  for (const auto& [duration, count] : durations) {
    figures.count += count;
    figures.seconds += count * Seconds(duration.count());
  }
  for (size_t i = 0; i < std::size(figures.percentiles); ++i) {
    double left = figures.count * SpanFigures::kPercentiles[i] / 100;
    for (const auto& [duration, count] : durations) {
      if (left <= 1e-6) break;
      figures.percentiles[i] = duration;
      left -= count;
    }
  }
  if (!group.spans.empty())
    *std::rbegin(figures.percentiles) = group.spans[0]->duration;
  if (group.needs_tally()) figures.seconds = group.tally->seconds;
  figures.is_estimated =
      !group.needs_tally() &&
      std::ranges::any_of(group.spans, [](const KeptSpan* span) {
        return span->stands_for != 1;
      });
  figures.lost = group.tally != nullptr ? group.tally->lost : 0;
  figures.count += static_cast<double>(figures.lost);
  return figures;
}

// The spans' durations are whole, so this must come before any selection takes
// samples out of them.
void NoteTimeOffCpu(ProfileData& data) {
  SpanChoice& choice = *data.span_choice;
  if (!HasValue(data, "cpu")) return;
  double on_cpu = 0;
  for (const Weight weight : WeightsOf(data, "cpu")) on_cpu += Seconds(weight);
  choice.seconds_off_cpu = std::max(choice.seconds - on_cpu, 0.0);
}

// `factors` has one for each context.
void Scale(ProfileData& data, const std::vector<double>& factors) {
  const double limit = 1e18 / static_cast<double>(data.samples.size() +
                                                  data.timeline.size() + 1);
  const auto scale = [&](size_t sample, Weight& weight) {
    if (const double factor = factors[data.samples[sample].context];
        factor != 1)
      weight = static_cast<Weight>(
          std::clamp(static_cast<double>(weight) * factor, -limit, limit));
  };
  // Each tick is rounded down, so a sample is the sum of its ticks and its
  // rest.
  for (const ProfileData::Tick& tick : data.timeline)
    data.samples[tick.sample].weight -= tick.weight;
  for (size_t i = 0; i < data.samples.size(); ++i) {
    scale(i, data.samples[i].weight);
    for (ProfileData::OtherValue& value : data.other_values)
      scale(i, value.weights[i]);
  }
  for (ProfileData::Tick& tick : data.timeline) {
    scale(tick.sample, tick.weight);
    data.samples[tick.sample].weight += tick.weight;
  }
  for (size_t i = 0; i < factors.size(); ++i)
    data.contexts[i].is_estimated |= factors[i] > 1;
  RecountStats(data);
}

std::string NameWait(const ProfileData::Context& context) {
  if (context.thread_state == ThreadState::kRunnable) return "waits for a CPU";
  if (context.thread_state != ThreadState::kWaiting) return "";
  const std::string_view lock = context.LabelOf(ProfileData::kLockLabel);
  const std::string_view call = context.LabelOf(ProfileData::kCallLabel);
  return !lock.empty()   ? "waits for " + Printable(lock)
         : !call.empty() ? "waits in " + Printable(call)
                         : "waits";
}

// By the program's innermost functions, and what those wait for.
using Places = std::map<std::pair<std::string, std::string>, double>;
Places WeighPlaces(const ProfileData& data) {
  constexpr size_t kDepth = 2;
  const OwnCode code(data);
  Places places;
  for (const ProfileData::Sample& sample : data.samples) {
    if (sample.weight != 0)
      places[{code.Describe(sample.stack, kDepth),
              data.quantity.is_wall() ? NameWait(data.contexts[sample.context])
                                      : ""}] +=
          static_cast<double>(sample.weight);
  }
  return places;
}

}  // namespace

std::vector<SpansOfName> ListSpansByName(const ProfileData& data) {
  std::vector<SpansOfName> all;
  for (const auto& [name, group] : GroupByName(data))
    all.push_back({Measure(name, group), DurationsOf(group), group.spans});
  std::ranges::stable_sort(all, std::greater(), [](const SpansOfName& spans) {
    return spans.figures.seconds;
  });
  return all;
}

std::vector<SpanFigures> MeasureAllSpans(const ProfileData& data) {
  std::vector<SpanFigures> all;
  for (SpansOfName& spans : ListSpansByName(data))
    all.push_back(std::move(spans.figures));
  return all;
}

void KeepSpansNamed(ProfileData& data, const std::string& name) {
  std::erase_if(data.span_tallies,
                [&](const auto& entry) { return entry.first != name; });
  KeepSpans(data, [&](const KeptSpan& span) { return span.name == name; });
  KeepContexts(data, [label = std::pair<std::string, std::string>(
                          ProfileData::kSpanLabel, name)](
                         const ProfileData::Context& context) {
    return std::ranges::count(context.labels, label) != 0;
  });
  const SpanFigures all = Measure(name, GroupByName(data)[name]);
  data.span_choice = {.all = all,
                      .count = all.count,
                      .seconds = all.seconds,
                      .is_estimated = all.is_estimated};
  NoteTimeOffCpu(data);
}

void KeepSlowestSpans(ProfileData& data, double percent) {
  SpanChoice& choice =
      *data.span_choice = {.all = data.span_choice->all, .percent = percent};
  std::ranges::stable_sort(data.spans, std::greater(), &KeptSpan::duration);
  double left = std::ceil(choice.all.count * percent / 100 - 1e-6);
  std::unordered_map<SpanId, double> factors;
  for (auto span = data.spans.begin(); span != data.spans.end() && left > 1e-6;
       ++span) {
    const double count = std::min(span->stands_for, left);
    factors[span->id] = span->is_scaled ? count / span->stands_for : count;
    span->stands_for = count;
    span->is_scaled = true;
    left -= count;
    choice.count += count;
    choice.seconds += count * Seconds(span->duration.count());
    choice.is_estimated |= count != 1;
  }
  // The spans that were drawn at random can add up to fewer than there were.
  if (left > 1e-6 && choice.count > 0) {
    choice.seconds += left * Seconds(data.spans.back().duration.count());
    choice.count += left;
    choice.is_estimated = true;
  }
  KeepSpans(data,
            [&](const KeptSpan& span) { return factors.contains(span.id); });
  // A sample inside two chosen spans counts once, for the one that stands for
  // fewer others.
  const auto factor_of = [&](const ProfileData::Context& context) {
    double least = HUGE_VAL;
    for (const SpanId id : context.spans) {
      if (const auto factor = factors.find(id); factor != factors.end())
        least = std::min(least, factor->second);
    }
    return least;
  };
  KeepContexts(data, [&](const ProfileData::Context& context) {
    return factor_of(context) != HUGE_VAL;
  });
  std::vector<double> of_context;
  for (const ProfileData::Context& context : data.contexts)
    of_context.push_back(factor_of(context) != HUGE_VAL ? factor_of(context)
                                                        : 1);
  Scale(data, of_context);
  NoteTimeOffCpu(data);
}

void CompareWithOtherSpans(ProfileData& slowest, const ProfileData& all) {
  SpanChoice& choice = *slowest.span_choice;
  if (choice.count <= 0) return;
  std::map<std::string, std::string> holders;
  for (const LockCost& lock : WeighWaits(slowest).locks) {
    if (!lock.holders.empty())
      holders["waits for " + lock.name] =
          fmt::format(", mostly held by {}", lock.holders[0].functions);
  }
  Places everywhere = WeighPlaces(all);
  const double others = choice.all.count - choice.count;
  for (const auto& [place, weight] : WeighPlaces(slowest)) {
    const double rest =
        others >= 1 ? std::max(everywhere[place] - weight, 0.0) / others : 0;
    if (weight / choice.count > rest)
      choice.differences.push_back({place.first,
                                    place.second + holders[place.second],
                                    weight / choice.count, rest});
  }
  std::ranges::stable_sort(choice.differences, std::greater(),
                           [](const SpanChoice::Difference& place) {
                             return place.slow - place.rest;
                           });
}

}  // namespace tickwalk::internal

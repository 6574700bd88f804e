#include "model/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/guarded_call.h"
#include "model/heap_values.h"
#include "model/spans.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

// Passes on each sample's process, and its amount of a value, shown or not.
template <typename Visit>
void ForEachAmount(ProfileData& data, std::string_view name, Visit visit) {
  const auto other = std::ranges::find(
      data.other_values, name,
      [](const auto& value) { return std::string_view(value.quantity.type); });
  if (other == data.other_values.end() && data.quantity.type != name) return;
  for (size_t i = 0; i < data.samples.size(); ++i)
    visit(data.contexts[data.samples[i].context].process,
          other != data.other_values.end() ? other->weights[i]
                                           : data.samples[i].weight);
}

// Times count from 1970 until the earliest start is known.
Nanos SinceEpoch(const ProfileData& part, Nanos time) {
  constexpr Nanos kMax = Nanos::max() / 2;
  return std::clamp(part.start_time, Nanos(), kMax) +
         std::clamp(time, Nanos(), kMax);
}

// Of two windows of one process, the later has its live bytes, and the higher
// its peak.
void KeepOneWindow(ProfileData& earlier, ProfileData& later,
                   const std::set<uint64_t>& processes) {
  for (const char* name : {kInuseSpace, kInuseObjects})
    ForEachAmount(earlier, name, [&](uint64_t process, Weight& amount) {
      amount = processes.contains(process) ? 0 : amount;
    });
  std::map<uint64_t, double> growth;
  ForEachAmount(earlier, kPeakSpace, [&](uint64_t process, Weight& amount) {
    growth[process] -= static_cast<double>(amount);
  });
  ForEachAmount(later, kPeakSpace, [&](uint64_t process, Weight& amount) {
    growth[process] += static_cast<double>(amount);
  });
  for (ProfileData* data : {&earlier, &later}) {
    ForEachAmount(*data, kPeakSpace, [&](uint64_t process, Weight& amount) {
      if (processes.contains(process) &&
          (growth[process] > 0) == (data == &earlier))
        amount = 0;
    });
  }
}

}  // namespace

Status Merger::MatchQuantity(const ProfileData& part) {
  ProfileData::Quantity& own = data_.quantity;
  const ProfileData::Quantity& other = part.quantity;
  if (std::exchange(is_first_, false)) {
    own = other;
    data_.period = part.period;
    data_.source = part.source;
    data_.tags = part.tags;
    data_.values_before = part.values_before;
    for (const ProfileData::OtherValue& value : part.other_values)
      data_.other_values.push_back({value.quantity, {}});
  }
  if (own.type != other.type || own.unit != other.unit) {
    return Refusal(
        Printable(fmt::format("profiles of different kinds cannot be merged: "
                              "one has {} in {}, and another {} in {}",
                              own.type, own.unit, other.type, other.unit)));
  }
  // Folded files with fractions have been scaled by powers of ten.
  const Weight scale = std::max(own.scale, other.scale);
  if (scale % own.scale != 0 || scale % other.scale != 0 ||
      data_.total_weight > INT64_MAX / 4 / (scale / own.scale) ||
      part.total_weight > INT64_MAX / 4 / (scale / other.scale))
    return Refusal("the merged total is too large");
  if (const Weight factor = scale / own.scale; factor != 1) {
    for (ProfileData::Sample& sample : data_.samples) sample.weight *= factor;
    for (ProfileData::Tick& tick : data_.timeline) tick.weight *= factor;
    data_.total_weight *= factor;
    own.scale = scale;
  }
  return {};
}

void Merger::AddNotes(const ProfileData& part) {
  const auto add = [](Nanos& sum, Nanos more) {
    constexpr Nanos kMax = Nanos::max() / 2;
    sum = std::min(sum + std::clamp(more, Nanos(), kMax), kMax);
  };
  add(data_.stats.duration, part.stats.duration);
  add(data_.stats.missed_time, part.stats.missed_time);
  data_.stats.guessed_samples += part.stats.guessed_samples;
  data_.has_loss_counts &= part.has_loss_counts;
  data_.period = std::min(data_.period, part.period);
  if (data_.source != part.source) data_.source = "several";
  if (part.start_time > Nanos() &&
      (data_.start_time == Nanos() || part.start_time < data_.start_time))
    data_.start_time = part.start_time;
  std::erase_if(data_.tags, [&](const auto& tag) {
    return std::ranges::count(part.tags, tag) == 0;
  });
  data_.NoteFailure(part.failure);
  data_.parents.insert(part.parents.begin(), part.parents.end());
  for (const std::string& warning : part.warnings) {
    if (std::ranges::count(data_.warnings, warning) == 0)
      data_.warnings.push_back(warning);
  }
  data_.naming_problems.insert(part.naming_problems.begin(),
                               part.naming_problems.end());
}

std::vector<uint32_t> Merger::AddLocations(const ProfileData& part) {
  std::vector<uint32_t> mappings;
  for (const ProfileData::Mapping& mapping : part.mappings) {
    const std::tuple key(mapping.build_id,
                         mapping.build_id.empty() ? mapping.path : "",
                         mapping.file_offset, mapping.limit - mapping.start);
    mappings.push_back(FindOrAppend(mappings_, key, data_.mappings, mapping));
  }
  for (const auto& [label, variable] : part.unnamed_locks)
    data_.unnamed_locks[label] = {mappings[variable.mapping], variable.offset};
  std::vector<uint32_t> functions;
  for (const ProfileData::Function& function : part.functions)
    functions.push_back(editor_.FunctionOf(function));

  std::vector<uint32_t> locations;
  std::vector<uint32_t> key;
  for (ProfileData::Location location : part.locations) {
    if (location.mapping != ProfileData::kNoMapping) {
      location.address -= part.mappings[location.mapping].start;
      location.mapping = mappings[location.mapping];
      location.address += data_.mappings[location.mapping].start;
    }
    key = {location.mapping, static_cast<uint32_t>(location.address),
           static_cast<uint32_t>(location.address >> 32)};
    for (ProfileData::Line& line : location.lines) {
      line.function = functions[line.function];
      key.insert(key.end(), {line.function, line.number});
    }
    locations.push_back(locations_.Intern(key));
    if (locations.back() == data_.locations.size())
      data_.locations.push_back(std::move(location));
  }
  return locations;
}

// `samples` says which of the sum's samples each of the part's went to.
Status Merger::AddOtherValues(const ProfileData& part,
                              const std::vector<uint32_t>& samples) {
  std::vector<ProfileData::OtherValue>& sums = data_.other_values;
  const auto note_dropped = [this] {
    constexpr char kWarning[] =
        "values that only some of the merged profiles have are left out";
    if (std::ranges::count(data_.warnings, kWarning) == 0)
      data_.warnings.emplace_back(kWarning);
  };
  if (part.other_values.size() != sums.size()) note_dropped();
  for (size_t column = sums.size(); column-- > 0;) {
    ProfileData::OtherValue& sum = sums[column];
    const auto same = std::ranges::find(part.other_values, sum.quantity,
                                        &ProfileData::OtherValue::quantity);
    if (same == part.other_values.end()) {
      note_dropped();
      sums.erase(sums.begin() + static_cast<std::ptrdiff_t>(column));
      if (column < data_.values_before) --data_.values_before;
      continue;
    }
    double size = 0;
    for (const auto* weights : {&std::as_const(sum.weights), &same->weights}) {
      for (const Weight weight : *weights)
        size += std::abs(static_cast<double>(weight));
    }
    if (size > static_cast<double>(INT64_MAX) / 2)
      return Refusal("the merged total is too large");
    sum.weights.resize(data_.samples.size());
    for (size_t i = 0; i < samples.size(); ++i)
      sum.weights[samples[i]] += same->weights[i];
  }
  return {};
}

void Merger::AddHeapFacts(const ProfileData& part) {
  ProfileData::HeapFacts& heap = data_.heap;
  if (is_first_) {
    heap = part.heap;
  } else {
    // Readings and curves of different times cannot be added.
    heap = {heap.interval != 0 && part.heap.interval != 0
                ? std::max(heap.interval, part.heap.interval)
                : 0};
  }
}

// A block that lives through several windows is in each, and must not count as
// several.
Status Merger::Add(const ProfileData& part) {
  if (part.heap.interval == 0) return AddThinned(part);
  constexpr Nanos kMax = Nanos::max() / 4;
  const Nanos start = std::clamp(part.start_time, Nanos(), kMax);
  const Nanos end = start + std::clamp(part.stats.duration, Nanos(), kMax);
  const Nanos middle = start + (end - start) / 2;
  std::set<uint64_t> seen_earlier;
  std::set<uint64_t> seen_later;
  for (const ProfileData::Context& context : part.contexts) {
    // Processes on two machines can have the same id at the same time.
    auto& [known_start, known_end] =
        heap_windows_.try_emplace(context.process, start, end).first->second;
    if (middle < known_start) seen_later.insert(context.process);
    if (middle <= known_end) continue;
    seen_earlier.insert(context.process);
    heap_windows_[context.process] = {start, end};
  }
  if (seen_earlier.empty() && seen_later.empty()) return AddThinned(part);
  ProfileData own = part;
  KeepOneWindow(data_, own, seen_earlier);
  KeepOneWindow(own, data_, seen_later);
  return AddThinned(own);
}

// Each kept span has samples of its own. So past a budget each part keeps fewer
// than the last, and memory grows only with the logarithm of their number.
Status Merger::AddThinned(const ProfileData& part) {
  constexpr size_t kBudget = 50'000;
  constexpr size_t kLeastOfAName = 40;
  spans_offered_ += part.spans.size();
  if (spans_offered_ <= kBudget || part.spans.size() <= kLeastOfAName)
    return AddPart(part);
  ProfileData thinned = part;
  ThinSpans(
      thinned,
      std::max(kLeastOfAName,
               static_cast<size_t>(
                   uint64_t{kBudget} * part.spans.size() / spans_offered_ /
                   std::max<size_t>(part.span_tallies.size(), 1))));
  return AddPart(thinned);
}

void Merger::AddSpans(const ProfileData& part,
                      const std::vector<uint32_t>& contexts) {
  for (KeptSpan span : part.spans) {
    if (!part.span_tallies.contains(span.name)) untallied_.insert(span.name);
    span.context = contexts[span.context];
    span.end = SinceEpoch(part, span.end);
    data_.spans.push_back(std::move(span));
  }
  for (const auto& [name, tally] : part.span_tallies) {
    SpanTally& sum = data_.span_tallies[name];
    sum.lost += tally.lost;
    sum.seconds += tally.seconds;
    for (const auto& [bucket, count] : tally.counts)
      sum.counts[bucket] += count;
  }
}

Status Merger::AddPart(const ProfileData& part) {
  // A Profile that was never filled is of no kind.
  if (part.samples.empty() && part.stats.duration == Nanos()) return {};
  AddHeapFacts(part);
  if (Status status = MatchQuantity(part); !status.ok()) return status;
  AddNotes(part);
  const Weight factor = data_.quantity.scale / part.quantity.scale;
  const std::vector<uint32_t> locations = AddLocations(part);
  std::vector<uint32_t> contexts;
  for (const ProfileData::Context& context : part.contexts)
    contexts.push_back(editor_.ContextOf(context));
  std::vector<uint32_t> samples;
  std::vector<uint32_t> stack;
  for (const ProfileData::Sample& sample : part.samples) {
    stack.clear();
    for (const uint32_t location : part.stacks[sample.stack])
      stack.push_back(locations[location]);
    samples.push_back(editor_.AddWeight(stack, contexts[sample.context],
                                        sample.ticks, sample.weight * factor));
  }
  AddSpans(part, contexts);
  for (const ProfileData::Tick& tick : part.timeline) {
    data_.timeline.push_back({samples[tick.sample], tick.count,
                              SinceEpoch(part, tick.time), tick.weight * factor,
                              tick.holder});
  }
  return AddOtherValues(part, samples);
}

ProfileData Merger::Take() {
  for (ProfileData::Tick& tick : data_.timeline)
    tick.time = std::max(tick.time - data_.start_time, Nanos());
  for (KeptSpan& span : data_.spans)
    span.end = std::max(span.end - data_.start_time, Nanos());
  for (const std::string& name : untallied_) data_.span_tallies.erase(name);
  RecountStats(data_);
  return std::move(data_);
}

}  // namespace tickwalk::internal

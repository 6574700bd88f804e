#include "session/span_book.h"

#include <algorithm>

#include "analysis/values.h"
#include "base/guarded_call.h"
#include "model/heap_values.h"
#include "model/profile_editor.h"
#include "sampling/lost_spans.h"
#include "session/sample_labels.h"

namespace tickwalk::internal {

// Moves parts of a profile's samples to new ones that have spans' ids.
class SpanBook::Splitter {
 public:
  explicit Splitter(ProfileData& data) : data_(data) {
    for (size_t i = 0; i < data.timeline.size(); ++i)
      ticks_[data.timeline[i].sample].push_back(i);
    for (auto& [sample, ticks] : ticks_)
      std::ranges::sort(ticks, {},
                        [&](size_t tick) { return data.timeline[tick].time; });
  }

  void Split(uint32_t index, const SpanIds& ids, const Share& share) {
    ProfileData::Context context = data_.contexts[data_.samples[index].context];
    context.spans = ids;
    ProfileData::Sample part = {
        data_.samples[index].stack,
        FindOrAppend(contexts_, context, data_.contexts, context)};
    if (ticks_.contains(index)) {
      MoveTicks(index, share, part);
    } else {
      part.ticks = std::min(share.ticks, data_.samples[index].ticks);
      part.weight = std::min(share.weight, data_.samples[index].weight);
    }
    data_.samples[index].ticks -= part.ticks;
    data_.samples[index].weight -= part.weight;
    data_.samples.push_back(part);
    // Nothing says which span's blocks are still live, so each has its share.
    const auto allocated = std::ranges::find(
        data_.other_values, ProfileData::Quantity{kAllocSpace, "bytes"},
        &ProfileData::OtherValue::quantity);
    const Weight whole =
        allocated != data_.other_values.end() ? allocated->weights[index] : 0;
    const Weight bytes =
        std::min(static_cast<Weight>(std::min(share.bytes, 1e17)), whole);
    for (ProfileData::OtherValue& value : data_.other_values) {
      value.weights.push_back(
          bytes > 0 ? ShareOf(value.weights[index], bytes, whole) : 0);
      value.weights[index] -= value.weights.back();
    }
  }

 private:
  // A tick may have been joined with others, so it can be later and heavier.
  void MoveTicks(uint32_t index, const Share& share,
                 ProfileData::Sample& part) {
    std::vector<ProfileData::Tick>& timeline = data_.timeline;
    const std::vector<size_t>& ticks = ticks_[index];
    const auto moved = static_cast<uint32_t>(data_.samples.size());
    for (auto next = std::ranges::lower_bound(
             ticks, Nanos(share.first.time_since_epoch()), {},
             [&](size_t tick) { return timeline[tick].time; });
         next != ticks.end() && part.weight < share.weight; ++next) {
      ProfileData::Tick& tick = timeline[*next];
      if (tick.sample != index) continue;
      ProfileData::Tick taken = tick;
      taken.sample = moved;
      taken.weight = std::min(tick.weight, share.weight - part.weight);
      taken.count =
          static_cast<uint32_t>(ShareOf(tick.count, taken.weight, tick.weight));
      part.weight += taken.weight;
      part.ticks += taken.count;
      if (taken.weight == tick.weight) {
        tick = taken;
        continue;
      }
      tick.weight -= taken.weight;
      tick.count -= taken.count;
      taken.time = std::min<Nanos>(taken.time, share.last.time_since_epoch());
      timeline.push_back(taken);
    }
  }

  ProfileData& data_;
  std::unordered_map<uint32_t, std::vector<size_t>>
      ticks_;  // By sample, in order of time.
  std::map<ProfileData::Context, uint32_t> contexts_;
};

void SpanBook::Share::Add(const Share& other) {
  *this = {ticks + other.ticks, weight + other.weight, bytes + other.bytes,
           std::min(first, other.first), std::max(last, other.last)};
}

// A span takes about 300 bytes, twice over between two siftings, and a share
// 130. Each of the two gets up to a twelfth of the limit.
SpanBook::SpanBook(size_t memory_limit)
    : max_spans_(std::clamp<size_t>(memory_limit / 12 / 600, 400, 16'000)),
      max_shares_(std::clamp<size_t>(memory_limit / 12 / 130, 4'000, 160'000)) {
}

size_t SpanBook::CountToKeep() const {
  constexpr size_t kMostOfAName = 4'000;
  return std::min(kMostOfAName, max_spans_ / names_.size());
}

SpanBook::OfName& SpanBook::Find(std::string_view name) {
  constexpr size_t kMaxNames = 100;
  if (const auto known = names_.find(name); known != names_.end())
    return known->second;
  return names_[std::string(names_.size() < kMaxNames ? name : kOtherName)];
}

void SpanBook::Add(const SpanEnded& end) {
  OfName& all = Find(end.span.name);
  // Spans that have samples say most, so they are drawn more often.
  const auto open = open_.find(end.span.id);
  const auto weight = static_cast<double>(
      (end.duration + (open != open_.end() ? open->second.weight : Nanos()))
          .count() +
      1);
  if (all.sieve.MightKeep(end.span.id, end.duration, weight)) {
    all.candidates.push_back(
        {end.span.id, end.duration, weight, end.end, end.process, end.thread,
         std::string(end.trace_id), std::string(end.labels)});
    if (all.candidates.size() >= 2 * CountToKeep())
      all.sieve.Sift(all.candidates, CountToKeep());
  }
  if (open != open_.end()) open_.erase(open);
  ++all.counts[SpanTally::BucketOf(end.duration)];
  all.seconds += Seconds(end.duration.count());
}

void SpanBook::Add(const SpansLost& loss) {
  const auto named = std::ranges::find(
      names_, loss.name_hash,
      [](const auto& entry) { return LostSpans::HashOf(entry.first); });
  (named != names_.end() ? named->second : names_[kOtherName]).lost +=
      loss.count;
}

void SpanBook::AddShare(const SpanIds& ids, uint32_t index,
                        const Share& share) noexcept {
  if (ids.empty()) return;
  const auto add = [&] {
    for (const SpanId id : ids) {
      Open& open = open_[id];
      open = {open.weight + Nanos(share.weight), share.last};
    }
    if (const auto [known, is_new] = shares_.try_emplace({index, ids}, share);
        !is_new)
      known->second.Add(share);
    return true;
  };
  if (shares_.size() >= max_shares_ || !ValueOrEmpty(add))
    has_left_samples_out_ = true;
}

void SpanBook::AddSample(const SampleTaken& sample, const SpanIds& ids,
                         uint32_t index, uint64_t ticks) noexcept {
  has_cut_labels_ |=
      !ids.empty() && sample.labels.size() > sizeof SampleLabels::text -
                                                 sizeof SpanLabel::kKey -
                                                 2 * SpanLabel::kIdSize;
  AddShare(ids, index,
           {ticks, sample.charge.weight.count(), 0, sample.time, sample.time});
}

void SpanBook::AddAllocation(const SampleTaken& sample, uint32_t index,
                             double bytes) noexcept {
  AddShare(ValueOrEmpty([&] { return ListSpanIds(sample.labels); }), index,
           {0, 0, bytes, sample.time, sample.time});
}

// A wait is written after its span has ended, and then looks like one that is
// still open. Those that really are keep getting samples, so the latest stay.
SpanBook::IdSet SpanBook::ListWanted(size_t max_open) {
  IdSet wanted;
  for (auto& [name, all] : names_) {
    all.sieve.Sift(all.candidates, CountToKeep());
    for (const Candidate& candidate : all.candidates)
      wanted.insert(candidate.id);
  }
  std::vector<std::pair<TimePoint, SpanId>> open;
  for (const auto& [id, span] : open_) {
    if (!wanted.contains(id)) open.emplace_back(span.seen_at, id);
  }
  std::ranges::sort(open, std::greater());
  open.resize(std::min(open.size(), max_open));
  for (const auto& [time, id] : open) wanted.insert(id);
  return wanted;
}

SpanBook::Shares SpanBook::SharesOf(const IdSet& wanted) const {
  Shares kept;
  for (const auto& [key, share] : shares_) {
    SpanIds ids = key.second;
    std::erase_if(ids, [&](SpanId id) { return !wanted.contains(id); });
    if (ids.empty()) continue;
    if (const auto [known, is_new] =
            kept.try_emplace({key.first, std::move(ids)}, share);
        !is_new)
      known->second.Add(share);
  }
  return kept;
}

std::optional<SpanBook::IdSet> SpanBook::Prune() {
  if (shares_.size() < pruned_size_ + max_shares_ / 8) return std::nullopt;
  IdSet wanted = ListWanted(max_shares_ / 16);
  shares_ = SharesOf(wanted);
  std::erase_if(
      open_, [&](const auto& entry) { return !wanted.contains(entry.first); });
  pruned_size_ = shares_.size();
  return wanted;
}

void SpanBook::WriteSpans(ProfileData& data, TimePoint start) const {
  std::map<ThreadId, std::string> thread_names;
  std::map<uint64_t, std::string> commands;
  for (const ProfileData::Context& context : data.contexts) {
    if (!context.thread_name.empty())
      thread_names[context.thread] = context.thread_name;
    if (!context.command.empty()) commands[context.process] = context.command;
  }
  std::map<ProfileData::Context, uint32_t> contexts;
  for (const auto& [name, all] : names_) {
    SpanTally& tally = data.span_tallies[name] = {all.lost, all.seconds, {}};
    for (uint32_t bucket = 0; bucket < SpanTally::kBuckets; ++bucket) {
      if (all.counts[bucket] != 0) tally.counts[bucket] = all.counts[bucket];
    }
    for (const Candidate& span : all.candidates) {
      ProfileData::Context context = {.thread = span.thread,
                                      .thread_name = thread_names[span.thread],
                                      .process = span.process,
                                      .labels = ListLabels(span.labels),
                                      .command = commands[span.process]};
      std::erase_if(context.labels, [](const auto& label) {
        return label.first == ProfileData::kSpanLabel;
      });
      data.spans.push_back(
          {span.id, name, span.trace_id,
           FindOrAppend(contexts, context, data.contexts, context),
           std::max<Nanos>(span.end - start, Nanos()), span.duration,
           span.stands_for});
    }
  }
}

SpanBook::IdSet SpanBook::Write(ProfileData& data, TimePoint start) {
  constexpr size_t kMaxOpen = 1000;
  IdSet wanted = ListWanted(kMaxOpen);
  const Shares shares = SharesOf(wanted);
  // The briefest go first, since their ticks lie among those of the others.
  std::vector<const Shares::value_type*> order;
  for (const Shares::value_type& share : shares) order.push_back(&share);
  std::ranges::stable_sort(order, {}, [](const auto* share) {
    return share->second.last - share->second.first;
  });
  Splitter splitter(data);
  for (const auto* share : order)
    splitter.Split(share->first.first, share->first.second, share->second);
  WriteSpans(data, start);
  return wanted;
}

void SpanBook::ListWarnings(std::vector<std::string>* warnings) const {
  if (has_left_samples_out_)
    warnings->emplace_back(
        "the kept spans had too many distinct stacks for the memory limit, so "
        "--slowest lacks some of their time. Save profiles more often");
  if (has_cut_labels_)
    warnings->emplace_back(
        "labels and nested spans filled the 256 bytes that a sample has for "
        "them, so outer ones may lack some time");
  if (names_.contains(kOtherName))
    warnings->push_back(std::string("spans past the first 100 names, or lost "
                                    "with an unknown one, are counted as ") +
                        kOtherName);
}

}  // namespace tickwalk::internal

#include "analysis/time_filter.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/blame.h"
#include "analysis/critical_path.h"
#include "analysis/filter.h"
#include "model/heap_values.h"
#include "model/profile_editor.h"
#include "model/spans.h"
#include "model/times.h"

namespace tickwalk::internal {
namespace {

using Step = ProfileData::Step;

Nanos Overlap(Nanos begin, Nanos end, Nanos from, Nanos to) {
  return std::max(std::min(end, to) - std::max(begin, from), Nanos());
}

double Fraction(Nanos part, Nanos whole) {
  return whole > Nanos() ? static_cast<double>(part.count()) /
                               static_cast<double>(whole.count())
                         : 0;
}

// The heap's values have no times. As zeros they would pass for a program that
// allocates nothing.
void DropHeap(ProfileData& data) {
  if (std::exchange(data.heap, {}).interval == 0) return;
  std::erase_if(data.other_values, [](const ProfileData::OtherValue& value) {
    return IsHeapValue(value.quantity.type);
  });
  data.values_before = std::min(data.values_before, data.other_values.size());
}

// Passes on the index of each of a thread's steps that meets the time, and how
// much of it that does.
template <typename Visit>
void ForEachStep(const ProfileData& data, ThreadId thread, Nanos begin,
                 Nanos end, Visit visit) {
  const std::vector<Step>& steps = data.critical_path;
  for (auto step = std::ranges::upper_bound(steps, begin, {}, &Step::end);
       step != steps.end() && step->begin < end; ++step) {
    if (data.contexts[step->context].thread == thread)
      visit(static_cast<size_t>(step - steps.begin()),
            Overlap(begin, end, step->begin, step->end));
  }
}

// The ticks that lie on each step, cut to it.
std::vector<std::vector<ProfileData::Tick>> CutToSteps(
    const ProfileData& data) {
  std::vector<std::vector<ProfileData::Tick>> all(data.critical_path.size());
  for (const ProfileData::Tick& tick : data.timeline) {
    if (tick.time < Nanos()) continue;
    const ThreadId thread =
        data.contexts[data.samples[tick.sample].context].thread;
    ForEachStep(data, thread, tick.time - Nanos(tick.weight), tick.time,
                [&](size_t step, Nanos part) {
                  const auto count = static_cast<uint32_t>(std::llround(
                      tick.count * Fraction(part, Nanos(tick.weight))));
                  all[step].push_back(
                      {tick.sample, count,
                       std::min(tick.time, data.critical_path[step].end),
                       part.count(), tick.holder});
                });
  }
  return all;
}

// Ticks' times are sampled, so a step's may add up to a little more or less
// than it.
void FitToStep(ProfileEditor& editor, const Step& step,
               std::vector<ProfileData::Tick>& ticks) {
  ProfileData& data = editor.data();
  Weight sum = 0;
  for (const ProfileData::Tick& tick : ticks) sum += tick.weight;
  Weight rest = (step.end - step.begin).count();
  const Weight length = rest;
  for (ProfileData::Tick& tick : ticks) {
    if (sum > length) tick.weight = ShareOf(length, tick.weight, sum);
    rest -= tick.weight;
  }
  if (sum >= length) return;
  const ProfileData::Context& of = data.contexts[step.context];
  const uint32_t location = editor.LocationNamed(ProfileData::kUnsampledName);
  const uint32_t sample = editor.AddSample({&location, 1},
                                           {.thread = of.thread,
                                            .thread_name = of.thread_name,
                                            .process = of.process,
                                            .command = of.command},
                                           0, 0);
  ticks.push_back({sample, 0, step.begin + Nanos(rest), rest});
}

}  // namespace

void KeepStretch(ProfileData& data, Nanos from, Nanos to, bool keeps_untimed) {
  DropHeap(data);
  KeepSpans(data, [=](const KeptSpan& span) {
    return span.end >= from && span.end < to;
  });
  std::optional<Blame> blame;
  if (CanRecountBlame(data))
    blame.emplace(data, [=](ThreadId /*holder*/, Nanos begin, Nanos end) {
      // A thread's first tick may weigh more than the time before it, and is
      // kept whole.
      return Fraction(Overlap(begin, end, from > Nanos() ? from : begin, to),
                      end - begin);
    });
  SplitTicksAt(data, from);
  if (to != Nanos::max()) SplitTicksAt(data, to);
  KeepSamples(data, [&](const ProfileData::Sample& sample,
                        std::optional<Nanos> time) {
    return time ? *time >= from && *time < to
                : keeps_untimed && (sample.weight != 0 || sample.ticks != 0);
  });
  if (blame) blame->Write(data);
}

void KeepCriticalPath(ProfileData& data, Nanos from, Nanos to) {
  data.critical_path = FindCriticalPath(data);
  for (Step& step : data.critical_path) {
    step.begin = std::max(step.begin, from);
    step.end = std::min(step.end, to);
  }
  std::erase_if(data.critical_path,
                [](const Step& step) { return step.begin >= step.end; });
  DropHeap(data);
  std::optional<Blame> blame;
  if (CanRecountBlame(data))
    blame.emplace(data, [&](ThreadId holder, Nanos begin, Nanos end) {
      Nanos on_path{};
      ForEachStep(data, holder, begin, end,
                  [&](size_t /*step*/, Nanos part) { on_path += part; });
      return Fraction(on_path, end - begin);
    });

  std::vector<std::vector<ProfileData::Tick>> ticks = CutToSteps(data);
  const std::vector<ProfileData::Sample> before = data.samples;
  ProfileEditor editor(data);
  for (size_t i = 0; i < ticks.size(); ++i)
    FitToStep(editor, data.critical_path[i], ticks[i]);
  for (ProfileData::Sample& sample : data.samples)
    sample = {sample.stack, sample.context};
  data.timeline.clear();
  for (const std::vector<ProfileData::Tick>& of_step : ticks) {
    for (const ProfileData::Tick& tick : of_step) {
      data.samples[tick.sample].ticks += tick.count;
      data.samples[tick.sample].weight += tick.weight;
      data.timeline.push_back(tick);
    }
  }
  for (ProfileData::OtherValue& value : data.other_values) {
    value.weights.resize(data.samples.size());
    for (size_t i = 0; i < before.size(); ++i)
      value.weights[i] = before[i].weight != 0
                             ? ShareOf(value.weights[i], data.samples[i].weight,
                                       before[i].weight)
                             : 0;
  }
  KeepSamples(data, [](const ProfileData::Sample& /*sample*/,
                       std::optional<Nanos> time) { return time.has_value(); });
  data.stats.missed_time = Nanos(data.total_weight) - data.stats.sampled_time;
  if (blame) blame->Write(data);
}

}  // namespace tickwalk::internal

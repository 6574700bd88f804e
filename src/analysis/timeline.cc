#include "analysis/timeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/named_stacks.h"
#include "base/hash.h"

namespace tickwalk::internal {

std::vector<TimedSample> InTimeOrder(
    const std::vector<ProfileData::Sample>& samples,
    const std::vector<ProfileData::Tick>& timeline, bool keeps_empty) {
  std::vector<ProfileData::Sample> rest = samples;
  std::vector<TimedSample> all;
  all.reserve(std::max(samples.size(), timeline.size()));
  for (const ProfileData::Tick& tick : timeline) {
    ProfileData::Sample& sample = rest[tick.sample];
    all.push_back({{sample.stack, sample.context, tick.count, tick.weight},
                   tick.time,
                   tick.sample,
                   tick.holder});
    sample.ticks -= tick.count;
    sample.weight -= tick.weight;
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const TimedSample& a, const TimedSample& b) {
                     return a.time < b.time;
                   });
  for (uint32_t index = 0; index < rest.size(); ++index) {
    if (rest[index].ticks != 0 || rest[index].weight != 0 ||
        (keeps_empty && samples[index].weight == 0))
      all.push_back({rest[index], std::nullopt, index});
  }
  return all;
}

SamplesByThread InTimeOrderByThread(const ProfileData& data) {
  SamplesByThread threads;
  std::vector<std::vector<TimedSample>*> of_context;
  for (const ProfileData::Context& context : data.contexts)
    of_context.push_back(&threads[ThreadTitle(context)]);
  std::vector<TimedSample> all = InTimeOrder(data);
  if (threads.size() == 1) {
    threads.begin()->second = std::move(all);
  } else {
    for (const TimedSample& sample : all)
      of_context[sample.context]->push_back(sample);
  }
  std::erase_if(threads,
                [](const auto& thread) { return thread.second.empty(); });
  return threads;
}

std::string ThinOut(SamplesByThread& threads, double budget,
                    const std::function<double(uint32_t stack)>& cost_of) {
  double cost = 0;
  double weighted_cost = 0;
  size_t count = 0;
  for (const auto& [title, samples] : threads) {
    for (const TimedSample& sample : samples) {
      const double own_cost = cost_of(sample.stack);
      cost += own_cost;
      weighted_cost += own_cost * static_cast<double>(sample.weight);
    }
    count += samples.size();
  }
  if (cost <= budget) return {};

  const auto run_weight =
      static_cast<Weight>(std::min(weighted_cost / budget, 4e18)) + 1;
  uint64_t random = 0;
  size_t kept_count = 0;
  for (auto& [title, samples] : threads) {
    std::vector<TimedSample> kept;
    std::optional<size_t> open_run;
    for (const TimedSample& sample : samples) {
      if (sample.weight >= run_weight || !open_run) {
        if (sample.weight < run_weight) open_run = kept.size();
        kept.push_back(sample);
        continue;
      }
      TimedSample& run = kept[*open_run];
      run.weight += sample.weight;
      random = MixHash(random, 1);
      if (sample.weight != 0 &&
          static_cast<Weight>(random % static_cast<uint64_t>(run.weight)) <
              sample.weight)
        run.stack = sample.stack;
      if (run.weight >= run_weight) open_run.reset();
    }
    kept_count += kept.size();
    samples = std::move(kept);
  }
  return fmt::format(
      "Only {} of {} stacks are shown, to keep this file small. The lightest "
      "were left out at random, and their weight went to those that stayed. A "
      "pprof file holds them all.",
      kept_count, count);
}

}  // namespace tickwalk::internal

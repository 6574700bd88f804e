#include "analysis/activity.h"

#include <algorithm>

namespace tickwalk::internal {

std::span<const Activity::Stretch> Activity::History::After(Nanos time) const {
  return {std::ranges::upper_bound(stretches, time, {}, &Stretch::end),
          stretches.end()};
}

Activity::Activity(const ProfileData& data) {
  for (const ProfileData::Tick& tick : data.timeline)
    Add(data, tick, data.contexts[data.samples[tick.sample].context].spans);
  Sort(data);
}

void Activity::Add(const ProfileData& data, const ProfileData::Tick& tick,
                   const SpanIds& spans) {
  const ProfileData::Sample& sample = data.samples[tick.sample];
  const ProfileData::Context& context = data.contexts[sample.context];
  // A file can claim any time.
  if (tick.weight <= 0 || context.thread == 0 || tick.time < Nanos() ||
      tick.time > Nanos::max() / 4)
    return;
  const Nanos length = std::min(Nanos(tick.weight), Nanos::max() / 4);
  const Stretch stretch = {
      tick.time - length, tick.time,
      sample.stack,       sample.context,
      tick.holder,        tick.holder.is_known() ? spans : SpanIds()};
  History& history = threads_[context.thread];
  history.stretches.push_back(stretch);
  history.process = context.process;
  history.begin = std::min(history.begin, stretch.begin);
  history.end = std::max(history.end, stretch.end);
  ++size_;
}

void Activity::Sort(const ProfileData& data) {
  by_process_.clear();
  by_parent_.clear();
  for (auto& [id, history] : threads_) {
    std::ranges::sort(history.stretches, {}, &Stretch::end);
    by_process_[history.process].push_back(id);
    if (const auto parent = data.parents.find(id); parent != data.parents.end())
      by_parent_[parent->second].push_back(id);
  }
}

void Activity::ForgetUntil(Nanos time) {
  for (auto& [id, history] : threads_)
    size_ -= std::erase_if(history.stretches, [time](const Stretch& stretch) {
      return stretch.end <= time;
    });
  std::erase_if(threads_, [](const auto& entry) {
    return entry.second.stretches.empty();
  });
}

const Activity::History* Activity::Find(ThreadId thread) const {
  const auto found = threads_.find(thread);
  return found != threads_.end() ? &found->second : nullptr;
}

std::span<const ThreadId> Activity::Listed(const Lists& lists, uint64_t key) {
  const auto found = lists.find(key);
  return found != lists.end() ? std::span(found->second)
                              : std::span<const ThreadId>();
}

}  // namespace tickwalk::internal

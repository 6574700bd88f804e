#include <algorithm>

#include "analysis/comparison.h"
#include "analysis/filter.h"
#include "analysis/timeline.h"
#include "analysis/values.h"
#include "base/guarded_call.h"
#include "formats/read_profile.h"
#include "model/merge.h"
#include "symbols/symbolize.h"
#include "tickwalk/profile.h"
#include "views/format_table.h"

namespace tickwalk {

using namespace internal;

namespace {

// Refills `view`, so that its vectors keep their memory.
const ProfileSample& View(const ProfileData& data,
                          const ProfileData::Sample& sample,
                          std::optional<Nanos> time, ProfileSample& view) {
  const ProfileData::Context& context = data.contexts[sample.context];
  view.weight = Nanos(sample.weight);
  view.ticks = sample.ticks;
  view.time = time;
  view.thread = context.thread;
  view.thread_name = context.thread_name;
  view.process = context.process;
  view.command = context.command;
  view.state = context.thread_state;
  view.vm_state = context.state;
  view.is_estimated = context.is_estimated;
  view.labels.clear();
  for (const auto& [key, value] : context.labels)
    view.labels.push_back({key, value});
  view.frames.clear();
  for (const uint32_t index : data.stacks[sample.stack]) {
    const ProfileData::Location& location = data.locations[index];
    ProfileFrame frame;
    frame.address = location.address;
    if (location.mapping != ProfileData::kNoMapping)
      frame.module = data.mappings[location.mapping].path;
    if (location.lines.empty()) view.frames.push_back(frame);
    for (const ProfileData::Line& line : location.lines) {
      frame.function = data.functions[line.function].name;
      frame.file = data.functions[line.function].file;
      frame.line = static_cast<int>(line.number);
      frame.is_inlined = &line != &location.lines.back();
      view.frames.push_back(frame);
    }
  }
  return view;
}

Status NullArgument() { return Refusal("an argument is null"); }

}  // namespace

Status Profile::Load(const std::filesystem::path& path, Profile* out) noexcept {
  return GuardedCall([&] {
    if (out == nullptr) return NullArgument();
    ProfileData data;
    if (Status status = ReadProfileFile(path, &data); !status.ok())
      return status;
    Symbolize(data, std::vector<SymbolSource>(data.mappings.size()));
    *out = ProfileData::Wrap(std::move(data));
    return Status();
  });
}

Status Profile::Merge(const std::vector<Profile>& profiles,
                      Profile* out) noexcept {
  return GuardedCall([&] {
    if (out == nullptr) return NullArgument();
    Merger merger;
    for (const Profile& profile : profiles) {
      if (profile.is_out_of_memory_) return profile.status();
      if (Status status = merger.Add(ProfileData::Of(profile)); !status.ok())
        return status;
    }
    *out = ProfileData::Wrap(merger.Take());
    return Status();
  });
}

Status Profile::ForEachSample(
    const std::function<void(const ProfileSample&)>& visit) const noexcept {
  return GuardedCall([&] {
    if (!visit) return NullArgument();
    if (is_out_of_memory_) return status();
    const ProfileData& data = ProfileData::Of(*this);
    ProfileSample view;
    for (const TimedSample& sample : InTimeOrder(data))
      visit(View(data, sample, sample.time, view));
    return Status();
  });
}

Status Profile::Filter(
    const std::function<bool(const ProfileSample&)>& is_wanted,
    Profile* out) const noexcept {
  return GuardedCall([&] {
    if (!is_wanted || out == nullptr) return NullArgument();
    if (is_out_of_memory_) return status();
    const ProfileData& data = ProfileData::Of(*this);
    ProfileData kept = data;
    ProfileSample view;
    KeepSamples(kept, [&](const ProfileData::Sample& sample,
                          std::optional<Nanos> time) {
      return is_wanted(View(data, sample, time, view));
    });
    *out = ProfileData::Wrap(std::move(kept));
    return Status();
  });
}

Status Profile::WithValue(std::string_view name, Profile* out) const noexcept {
  return GuardedCall([&] {
    if (out == nullptr) return NullArgument();
    if (is_out_of_memory_) return status();
    ProfileData data = ProfileData::Of(*this);
    Status shown = ShowValue(data, std::string(name));
    if (shown.ok()) *out = ProfileData::Wrap(std::move(data));
    return shown;
  });
}

Status Profile::Compare(const Profile& base, std::vector<FunctionChange>* out,
                        bool scale) const noexcept {
  return GuardedCall([&] {
    if (out == nullptr) return NullArgument();
    if (is_out_of_memory_ || base.is_out_of_memory_) return OutOfMemory();
    Status status =
        Comparison::Check(ProfileData::Of(*this), ProfileData::Of(base));
    if (!status.ok()) return status;
    WithNames(ProfileData::Of(*this), [&](const ProfileData& now) {
      WithNames(ProfileData::Of(base), [&](const ProfileData& earlier) {
        const double factor =
            scale ? ScaleToEqual(now.total_weight, earlier.total_weight)
                  : ScaleToUnit(now, earlier);
        *out = Comparison(now, earlier, factor).changes;
      });
    });
    return status;
  });
}

}  // namespace tickwalk

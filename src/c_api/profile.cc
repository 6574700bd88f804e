#include "c_api/profile.h"

#include <span>

using namespace tickwalk;
using namespace tickwalk::internal;

static_assert(static_cast<int>(Format::kHtml) == TW_FORMAT_HTML &&
              static_cast<int>(ThreadState::kWaiting) == TW_THREAD_WAITING);

namespace {

tw_text TextToC(std::string_view text) { return {text.data(), text.size()}; }

tw_profile_sample SampleToC(const ProfileSample& sample) {
  return {sizeof(tw_profile_sample),
          &sample,
          sample.weight.count(),
          sample.time ? sample.time->count() : -1,
          sample.ticks,
          sample.thread,
          sample.process,
          TextToC(sample.thread_name),
          TextToC(sample.command),
          sample.frames.size(),
          sample.labels.size(),
          static_cast<int>(sample.state),
          static_cast<int>(sample.vm_state),
          sample.is_estimated ? 1 : 0,
          0};
}

// A null profile is what a call gives when memory has run out.
const Profile& ProfileOf(const tw_profile* profile) {
  if (profile == nullptr) throw std::bad_alloc();
  return profile->profile;
}

template <typename Make>
tw_status MakeProfile(tw_profile** out, Make make) {
  return ToC(GuardedCall([&] {
    if (out == nullptr) return Refusal("the output is null");
    auto made = std::make_unique<tw_profile>();
    Status status = make(&made->profile);
    if (status.ok()) *out = made.release();
    return status;
  }));
}

}  // namespace

void tw_profile_destroy(tw_profile* profile) { delete profile; }

tw_status tw_profile_status(const tw_profile* profile) {
  return ToC(profile != nullptr ? profile->profile.status() : OutOfMemory());
}

tw_status tw_profile_save(const tw_profile* profile, const char* utf8_path) {
  return ToC(GuardedCall(
      [&] { return ProfileOf(profile).Save(PathFromC(utf8_path)); }));
}

tw_status tw_profile_serialize(const tw_profile* profile, int format,
                               void (*write)(const char* bytes, size_t size,
                                             void* data),
                               void* data) {
  std::string bytes;
  const Status status =
      profile != nullptr
          ? profile->profile.Serialize(static_cast<Format>(format), &bytes)
          : OutOfMemory();
  if (status.ok()) write(bytes.data(), bytes.size(), data);
  return ToC(status);
}

void tw_profile_stats(const tw_profile* profile, tw_stats* stats) {
  const ProfileStats own =
      profile != nullptr ? profile->profile.stats() : ProfileStats();
  WriteSized(
      {0, own.samples, own.lost_samples, own.spoiled_samples,
       own.truncated_samples, own.guessed_samples, own.sampled_time.count(),
       own.missed_time.count(), own.duration.count()},
      stats);
}

tw_status tw_profile_load(const char* utf8_path, tw_profile** out) {
  return MakeProfile(out, [&](Profile* made) {
    return Profile::Load(PathFromC(utf8_path), made);
  });
}

tw_status tw_profile_merge(const tw_profile* const* profiles, size_t count,
                           tw_profile** out) {
  return MakeProfile(out, [&](Profile* made) {
    std::vector<Profile> parts;
    for (const tw_profile* profile : std::span(profiles, count))
      parts.push_back(ProfileOf(profile));
    return Profile::Merge(parts, made);
  });
}

tw_status tw_profile_for_each_sample(
    const tw_profile* profile,
    void (*visit)(const tw_profile_sample* sample, void* data), void* data) {
  return ToC(GuardedCall([&] {
    return ProfileOf(profile).ForEachSample([&](const ProfileSample& own) {
      const tw_profile_sample sample = SampleToC(own);
      visit(&sample, data);
    });
  }));
}

tw_status tw_profile_with_value(const tw_profile* profile, const char* name,
                                tw_profile** out) {
  return MakeProfile(out, [&](Profile* made) {
    return ProfileOf(profile).WithValue(OrEmpty(name), made);
  });
}

tw_status tw_profile_filter(const tw_profile* profile,
                            int (*is_wanted)(const tw_profile_sample* sample,
                                             void* data),
                            void* data, tw_profile** out) {
  const auto forward = [&](const ProfileSample& own) {
    const tw_profile_sample sample = SampleToC(own);
    return is_wanted(&sample, data) != 0;
  };
  return MakeProfile(out, [&](Profile* made) {
    return ProfileOf(profile).Filter(forward, made);
  });
}

tw_status tw_profile_compare(
    const tw_profile* profile, const tw_profile* base, int scale,
    void (*visit)(const tw_function_change* change, void* data), void* data) {
  std::vector<FunctionChange> changes;
  const Status status = GuardedCall([&] {
    return ProfileOf(profile).Compare(ProfileOf(base), &changes, scale != 0);
  });
  for (const FunctionChange& own : changes) {
    const tw_function_change change = {
        sizeof change,         TextToC(own.function),
        own.self.count(),      own.total.count(),
        own.base_self.count(), own.base_total.count(),
        own.is_within_noise,   0};
    visit(&change, data);
  }
  return ToC(status);
}

int tw_sample_frame(const tw_profile_sample* sample, size_t index,
                    tw_profile_frame* frame) {
  if (index >= sample->frames_count) return 0;
  const ProfileFrame& own =
      static_cast<const ProfileSample*>(sample->internal)->frames[index];
  WriteSized({0, TextToC(own.function), TextToC(own.file), TextToC(own.module),
              own.address, own.line, own.is_inlined},
             frame);
  return 1;
}

int tw_sample_label(const tw_profile_sample* sample, size_t index, tw_text* key,
                    tw_text* value) {
  if (index >= sample->labels_count) return 0;
  const ProfileLabel& own =
      static_cast<const ProfileSample*>(sample->internal)->labels[index];
  *key = TextToC(own.key);
  *value = TextToC(own.value);
  return 1;
}

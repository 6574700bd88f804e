#include "tickwalk/profiler.h"

#include <new>

#include "c_api/convert.h"

using namespace tickwalk;
using namespace tickwalk::internal;

static_assert(static_cast<int>(Format::kHtml) == TW_FORMAT_HTML &&
              static_cast<int>(ProfileClock::kWall) == TW_CLOCK_WALL &&
              static_cast<int>(TickSource::kPerf) == TW_SOURCE_PERF);

// NOLINTBEGIN(readability-identifier-naming)
struct tw_profiler : Profiler {
  using Profiler::Profiler;
};
struct tw_profile {
  Profile profile;
};
// NOLINTEND(readability-identifier-naming)

tw_profiler* tw_profiler_create(const tw_profiler_options* options) {
  const tw_profiler_options given = ReadSized(options);
  ProfilerOptions own;
  if (given.rate_hz != 0) own.rate_hz = given.rate_hz;
  if (given.max_frames != 0) own.max_frames = given.max_frames;
  if (given.memory_limit != 0) own.memory_limit = given.memory_limit;
  own.signal = given.signal;
  own.symbolize = given.symbolize_later == 0;
  own.keep_times = given.keep_times != 0;
  own.clock = static_cast<ProfileClock>(given.clock);
  own.source = static_cast<TickSource>(given.source);
  return new (std::nothrow) tw_profiler(own);
}

void tw_profiler_destroy(tw_profiler* profiler) { delete profiler; }
tw_status tw_profiler_start(tw_profiler* profiler) {
  return ToC(profiler != nullptr ? profiler->Start() : OutOfMemory());
}
tw_profile* tw_profiler_flush(tw_profiler* profiler) {
  return new (std::nothrow) tw_profile{profiler->Flush()};
}
tw_profile* tw_profiler_stop(tw_profiler* profiler) {
  return new (std::nothrow) tw_profile{profiler->Stop()};
}
void tw_profile_destroy(tw_profile* profile) { delete profile; }

tw_status tw_profile_save(const tw_profile* profile, const char* utf8_path) {
  return ToC(GuardedCall([&] {
    const std::string_view path = OrEmpty(utf8_path);
    return profile != nullptr
               ? profile->profile.Save(std::u8string(path.begin(), path.end()))
               : OutOfMemory();
  }));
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

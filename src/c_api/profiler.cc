#include <new>

#include "c_api/profile.h"
#include "tickwalk/tickwalk.h"

using namespace tickwalk;
using namespace tickwalk::internal;
using std::chrono::nanoseconds;

static_assert(static_cast<int>(ProfileClock::kWall) == TW_CLOCK_WALL &&
              static_cast<int>(TickSource::kPerf) == TW_SOURCE_PERF &&
              static_cast<int>(Unwinder::kLibunwind) == TW_UNWINDER_LIBUNWIND);

// NOLINTBEGIN(readability-identifier-naming)
struct tw_profiler : Profiler {
  using Profiler::Profiler;
};
struct tw_builder : ProfileBuilder {
  using ProfileBuilder::ProfileBuilder;
};
struct tw_continuous : ContinuousProfiler {};
struct tw_flight_recorder : FlightRecorder {
  using FlightRecorder::FlightRecorder;
};
// NOLINTEND(readability-identifier-naming)

namespace {

// `own` holds the defaults.
ProfilerOptions OptionsFromC(const tw_profiler_options* options,
                             ProfilerOptions own = {}) {
  const tw_profiler_options given = ReadSized(options);
  if (given.rate_hz != 0) own.rate_hz = given.rate_hz;
  if (given.max_frames != 0) own.max_frames = given.max_frames;
  if (given.memory_limit != 0) own.memory_limit = given.memory_limit;
  own.signal = given.signal;
  own.symbolize = given.symbolize_later == 0;
  own.keep_times = given.keep_times != 0;
  own.clock = static_cast<ProfileClock>(given.clock);
  own.source = static_cast<TickSource>(given.source);
  own.fetch_debug_data = given.fetch_debug_data != 0;
  if (given.symbol_cache_limit != 0)
    own.symbol_cache_limit = given.symbol_cache_limit;
  own.unwinder = static_cast<Unwinder>(given.unwinder);
  own.wake_waiting_threads = given.wake_waiting_threads != 0;
  own.heap = given.heap != 0;
  if (given.heap_interval != 0) own.heap_interval = given.heap_interval;
  for (const char* const* tag = given.tags; tag != nullptr && tag[0] != nullptr;
       tag += tag[1] != nullptr ? 2 : 1)
    own.tags.Set(tag[0], OrEmpty(tag[1]));
  return own;
}

// Without memory for the result, `take` is not called, so the samples are kept.
template <typename Object, typename Take>
tw_profile* TakeProfile(Object* object, Take take) {
  if (object == nullptr) return nullptr;
  return NoteIfNull(new (std::nothrow) tw_profile{(object->*take)()});
}

}  // namespace

tw_profiler* tw_profiler_create(const tw_profiler_options* options) {
  return NoteIfNull(new (std::nothrow) tw_profiler(OptionsFromC(options)));
}
void tw_profiler_destroy(tw_profiler* profiler) { delete profiler; }
tw_status tw_profiler_start(tw_profiler* profiler) {
  return ToC(profiler != nullptr ? profiler->Start() : OutOfMemory());
}
tw_profile* tw_profiler_flush(tw_profiler* profiler) {
  return TakeProfile(profiler, &Profiler::Flush);
}
tw_profile* tw_profiler_stop(tw_profiler* profiler) {
  return TakeProfile(profiler, &Profiler::Stop);
}

tw_builder* tw_builder_create(const tw_profiler_options* options) {
  const ProfilerOptions own = OptionsFromC(options);
  return NoteIfNull(new (std::nothrow)
                        tw_builder({own.rate_hz, own.symbolize, own.keep_times,
                                    own.memory_limit, own.fetch_debug_data}));
}
void tw_builder_destroy(tw_builder* builder) { delete builder; }
tw_status tw_builder_add(tw_builder* builder, const tw_tick* tick,
                         int64_t weight_ns) {
  const auto* own =
      std::launder(reinterpret_cast<const TickSample*>(tick->opaque));
  return ToC(builder != nullptr ? builder->Add(*own, nanoseconds(weight_ns))
                                : OutOfMemory());
}
tw_status tw_builder_add_lost(tw_builder* builder, uint64_t count) {
  return ToC(builder != nullptr ? builder->AddLost(count) : OutOfMemory());
}
tw_profile* tw_builder_build(tw_builder* builder) {
  return TakeProfile(builder, &ProfileBuilder::Build);
}

tw_continuous* tw_continuous_create() {
  return NoteIfNull(new (std::nothrow) tw_continuous);
}
void tw_continuous_destroy(tw_continuous* profiler) { delete profiler; }
tw_status tw_continuous_start(tw_continuous* profiler,
                              const tw_continuous_options* options) {
  return ToC(GuardedCall([profiler, given = ReadSized(options)] {
    if (profiler == nullptr) return OutOfMemory();
    ContinuousOptions own;
    own.profiler = OptionsFromC(given.profiler, own.profiler);
    own.folder = PathFromC(given.utf8_folder);
    if (given.interval_ns != 0) own.interval = nanoseconds(given.interval_ns);
    if (given.max_files != 0) own.max_files = given.max_files;
    if (given.max_bytes != 0) own.max_bytes = given.max_bytes;
    if (given.callback != nullptr) {
      own.callback = [given](const Profile& profile) {
        const tw_profile shown = {profile};
        given.callback(&shown, given.data);
      };
    }
    return profiler->Start(own);
  }));
}
tw_status tw_continuous_stop(tw_continuous* profiler) {
  return ToC(profiler != nullptr ? profiler->Stop() : OutOfMemory());
}
tw_status tw_continuous_status(const tw_continuous* profiler) {
  return ToC(profiler != nullptr ? profiler->status() : OutOfMemory());
}

tw_flight_recorder* tw_flight_recorder_create(
    int64_t window_ns, const tw_profiler_options* options) {
  const nanoseconds window =
      window_ns != 0 ? nanoseconds(window_ns) : std::chrono::seconds(10);
  return NoteIfNull(new (std::nothrow)
                        tw_flight_recorder(window, OptionsFromC(options)));
}
void tw_flight_recorder_destroy(tw_flight_recorder* recorder) {
  delete recorder;
}
tw_status tw_flight_recorder_start(tw_flight_recorder* recorder) {
  return ToC(recorder != nullptr ? recorder->Start() : OutOfMemory());
}
tw_profile* tw_flight_recorder_take(tw_flight_recorder* recorder) {
  return TakeProfile(recorder, &FlightRecorder::Take);
}
void tw_flight_recorder_stop(tw_flight_recorder* recorder) {
  if (recorder != nullptr) recorder->Stop();
}

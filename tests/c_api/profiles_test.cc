#include <gmock/gmock.h>
#include <tickwalk/tickwalk_c.h>

#include <atomic>

#include "support/helpers.h"

namespace tickwalk::test {
namespace {

std::string Text(tw_text text) { return {text.bytes, text.size}; }

uint64_t SamplesIn(const tw_profile* profile) {
  tw_stats stats = {};
  stats.struct_size = sizeof stats;
  tw_profile_stats(profile, &stats);
  return stats.samples;
}

// One tick here, under a label that was captured, and one that is lost.
tw_profile* BuildProfile() {
  tw_scope scope;
  tw_labels labels;
  tw_enter_label(&scope, "key", "value");
  tw_capture_labels(&labels);
  tw_leave(&scope);
  tw_enter_labels(&scope, &labels);
  static tw_tick tick;
  InSignalHandler([](const RegisterState& state) {
    tw_registers registers = {sizeof registers, state.pc, state.sp,
                              state.fp,         state.lr, state.context};
    tw_tick_init(&tick, &registers, nullptr);
    int count = 0;
    const auto visit = [](const tw_stack_frame*, void* data) {
      return ++*static_cast<int*>(data);
    };
    EXPECT_LE(tw_for_each_frame(&registers, nullptr, visit, &count),
              TW_GUESSED);
    EXPECT_EQ(count, static_cast<int>(WalkFrom(state).frames.size()));
  });
  tw_leave(&scope);
  tw_builder* builder = tw_builder_create(nullptr);
  EXPECT_EQ(tw_builder_add(builder, &tick, 5000), TW_OK);
  EXPECT_EQ(tw_builder_add_lost(builder, 1), TW_OK);
  tw_profile* profile = tw_builder_build(builder);
  tw_builder_destroy(builder);
  return profile;
}

TEST(CApi, BuildsLoadsMergesFiltersReadsAndComparesProfiles) {
  const TempFolder folder;
  tw_profile* parts[] = {BuildProfile(), nullptr};
  ASSERT_EQ(tw_profile_save(parts[0], (folder / "a.pb.gz").c_str()), TW_OK);
  ASSERT_EQ(tw_profile_load((folder / "a.pb.gz").c_str(), &parts[1]), TW_OK);
  tw_profile* merged = nullptr;
  ASSERT_EQ(tw_profile_merge(parts, 2, &merged), TW_OK);
  EXPECT_EQ(SamplesIn(merged), 4U);

  tw_profile* kept = nullptr;
  const auto is_labelled = [](const tw_profile_sample* sample, void*) {
    tw_text key;
    tw_text value;
    return static_cast<int>(tw_sample_label(sample, 0, &key, &value) != 0 &&
                            Text(value) == "value");
  };
  ASSERT_EQ(tw_profile_filter(merged, is_labelled, nullptr, &kept), TW_OK);
  EXPECT_EQ(SamplesIn(kept), 2U);

  std::string names;
  const auto list = [](const tw_profile_sample* sample, void* data) {
    EXPECT_EQ(sample->weight_ns, 10'000);
    tw_profile_frame frame = {};
    frame.struct_size = sizeof frame;
    for (size_t i = 0; tw_sample_frame(sample, i, &frame) != 0; ++i)
      *static_cast<std::string*>(data) += Text(frame.function) + ';';
  };
  ASSERT_EQ(tw_profile_for_each_sample(kept, list, &names), TW_OK);
  EXPECT_THAT(names, testing::ContainsRegex("BuildProfile.*;main;"));

  int64_t growth = 0;
  const auto note = [](const tw_function_change* change, void* data) {
    if (Text(change->function) == "main")
      *static_cast<int64_t*>(data) = change->total_ns - change->base_total_ns;
  };
  ASSERT_EQ(tw_profile_compare(kept, parts[0], 0, note, &growth), TW_OK);
  EXPECT_EQ(growth, 5000);
  for (tw_profile* profile : {parts[0], parts[1], merged, kept})
    tw_profile_destroy(profile);
}

TEST(CApi, SamplesAnArena) {
  tw_profiler_options options = {};
  options.struct_size = sizeof options;
  options.symbolize_later = 1;
  options.heap = 1;
  options.heap_interval = 1;
  tw_profiler* profiler = tw_profiler_create(&options);
  ASSERT_EQ(tw_profiler_start(profiler), TW_OK);
  static char arena[300];
  tw_record_allocation(arena, 100);
  tw_record_allocation(arena + 100, 200);
  tw_record_free(arena);
  tw_profile* profile = tw_profiler_stop(profiler);
  tw_profile* live = nullptr;
  ASSERT_EQ(tw_profile_with_value(profile, "inuse_space", &live), TW_OK);
  int64_t bytes = 0;
  const auto add = [](const tw_profile_sample* sample, void* data) {
    *static_cast<int64_t*>(data) += sample->weight_ns;
  };
  ASSERT_EQ(tw_profile_for_each_sample(live, add, &bytes), TW_OK);
  EXPECT_EQ(bytes, 200);
  tw_profile_destroy(live);
  tw_profile_destroy(profile);
  tw_profiler_destroy(profiler);
}

TEST(CApi, RunsAlwaysOnBesideAFlightRecorder) {
  tw_profiler_options unnamed = {};
  unnamed.struct_size = sizeof unnamed;
  unnamed.symbolize_later = 1;
  tw_flight_recorder* recorder = tw_flight_recorder_create(0, &unnamed);
  ASSERT_EQ(tw_flight_recorder_start(recorder), TW_OK);
  std::atomic<uint64_t> samples = 0;
  const tw_continuous_options options = {
      sizeof options,
      &unnamed,
      [](const tw_profile* profile, void* data) {
        *static_cast<std::atomic<uint64_t>*>(data) += SamplesIn(profile);
      },
      &samples,
      nullptr,
      0,
      0,
      20'000'000};
  tw_continuous* always_on = tw_continuous_create();
  ASSERT_EQ(tw_continuous_start(always_on, &options), TW_OK);
  EXPECT_TRUE(SpinUntil([&] { return samples > 3; }));
  EXPECT_EQ(tw_continuous_status(always_on), TW_OK);
  EXPECT_EQ(tw_continuous_stop(always_on), TW_OK);
  tw_continuous_destroy(always_on);
  tw_profile* recent = tw_flight_recorder_take(recorder);
  EXPECT_GT(SamplesIn(recent), 0U);
  tw_profile_destroy(recent);
  tw_flight_recorder_stop(recorder);
  tw_flight_recorder_destroy(recorder);
}

TEST(CApi, BuildsUnwindRecordsAndTakesInlinedFunctions) {
  EXPECT_EQ(tw_prepare_unwinder(TW_UNWINDER_AUTO), TW_OK);
  EXPECT_EQ(tw_prepare_unwinder(77), TW_INVALID_ARGUMENT);
  const tw_frame_step steps[] = {{TW_STEP_SET_CFA, TW_REGISTER_SP, 1, 16},
                                 {TW_STEP_SAVED, TW_REGISTER_FP, 1, 16},
                                 {TW_STEP_RESTORED, TW_REGISTER_FP, 4, 0}};
  std::vector<uint8_t> records;
  const auto keep = [](const uint8_t* bytes, size_t size, void* data) {
    static_cast<std::vector<uint8_t>*>(data)->assign(bytes, bytes + size);
  };
  ASSERT_EQ(tw_build_eh_frame(steps, 3, 8, keep, &records), TW_OK);
  EhFrameBuilder builder;
  builder.SetCfa(1, EhFrameBuilder::Register::kSp, 16);
  builder.Saved(1, EhFrameBuilder::Register::kFp, 16);
  builder.Restored(4, EhFrameBuilder::Register::kFp);
  EXPECT_EQ(records, builder.Finish(8));

  static char bytes[8];
  const uint32_t zero = 0;
  const tw_inlined_function inlined = {"inner", "a.js", 3, -1};
  int index = 1;
  const tw_code code = {
      sizeof code, bytes, sizeof bytes,     "outer", "a.js",   &zero, &zero, 1,
      nullptr,     0,     TW_CODE_BYTECODE, 0,       &inlined, 1,     &index};
  EXPECT_EQ(tw_code_created(&code), TW_INVALID_ARGUMENT);
  index = 0;
  EXPECT_EQ(tw_code_created(&code), TW_OK);
  EXPECT_EQ(tw_code_deleted(bytes), TW_OK);
}

}  // namespace
}  // namespace tickwalk::test

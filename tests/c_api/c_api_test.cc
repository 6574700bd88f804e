#include <gmock/gmock.h>
#include <tickwalk/tickwalk_c.h>

#include "support/helpers.h"

namespace tickwalk::test {
namespace {

TEST(CApi, SamplesAGuestStackAndTouchesNoMoreOfAStructThanItsSize) {
  static void* frames[4];
  static tw_sample_info info;
  info = {offsetof(tw_sample_info, end), 0, nullptr, 0, 77};
  tw_scope entry;
  tw_scope frame;
  tw_scope interpreter;
  tw_enter_guest(&entry);
  tw_enter_interpreted_frame(&frame, &info);
  tw_set_bytecode_offset(&frame, 1);
  tw_enter_interpreter(
      &interpreter,
      [](uintptr_t* cursor, const void** bytecode, void* data) {
        *bytecode = data;
        return (*cursor)++ == 0 ? 1 : 0;
      },
      frames);
  tw_sampler* sampler = tw_sampler_create(
      [](const tw_registers* registers, void*) {
        const tw_walk_options options = {
            sizeof options, nullptr, nullptr, TW_UNWINDER_AUTO, 1, 0, 0};
        tw_get_stack_sample(registers, frames, 4, &info, &options);
      },
      nullptr, nullptr);
  ASSERT_EQ(tw_sampler_start(sampler), TW_OK);
  EXPECT_TRUE(SpinUntil([&] { return tw_sampler_samples_taken(sampler) > 0; }));
  tw_sampler_destroy(sampler);
  for (tw_scope* scope : {&interpreter, &frame, &entry}) tw_leave(scope);
  EXPECT_THAT(std::vector(frames, frames + info.frames_count),
              testing::ElementsAre(frames, reinterpret_cast<char*>(&info) + 1));
  EXPECT_EQ(info.vm_state, TW_STATE_GUEST);
  EXPECT_EQ(info.end, 77);
}

TEST(CApi, NamesWhatIsWrong) {
  tw_profiler_options options = {sizeof options, 0, 0, -5, 0, 0, 0, 0, 0};
  for (const tw_status expected : {TW_INVALID_ARGUMENT, TW_OK}) {
    tw_profiler* profiler = tw_profiler_create(&options);
    EXPECT_EQ(tw_profiler_start(profiler), expected);
    tw_profiler_destroy(profiler);
    options.struct_size =
        offsetof(tw_profiler_options, rate_hz);  // As from an older caller.
  }
  EXPECT_THAT(tw_last_error(), testing::HasSubstr("rate_hz -5"));
  const tw_code code = {sizeof code,  &options, 1, "name",  nullptr,
                        nullptr,      nullptr,  0, nullptr, 0,
                        TW_CODE_STUB, 0};
  EXPECT_EQ(tw_code_created(&code), TW_OK);
  EXPECT_EQ(tw_code_created(&code), TW_INVALID_ARGUMENT);
  EXPECT_THAT(tw_last_error(), testing::HasSubstr("overlaps 'name'"));
  EXPECT_EQ(tw_code_deleted(&options), TW_OK);
}

}  // namespace
}  // namespace tickwalk::test

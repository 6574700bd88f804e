#include <dlfcn.h>
#include <gmock/gmock.h>
#include <tickwalk/tickwalk_c.h>
#include <unistd.h>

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
  tw_profiler_options options = {};
  options.struct_size = sizeof options;
  options.rate_hz = -5;
  for (const tw_status expected : {TW_INVALID_ARGUMENT, TW_OK}) {
    tw_profiler* profiler = tw_profiler_create(&options);
    EXPECT_EQ(tw_profiler_start(profiler), expected);
    tw_profiler_destroy(profiler);
    options.struct_size =
        offsetof(tw_profiler_options, rate_hz);  // As from an older caller.
  }
  EXPECT_THAT(tw_last_error(), testing::HasSubstr("rate_hz -5"));
  const tw_code code = {sizeof code,  &options, 1,       "name",  nullptr,
                        nullptr,      nullptr,  0,       nullptr, 0,
                        TW_CODE_STUB, 0,        nullptr, 0,       nullptr};
  EXPECT_EQ(tw_code_created(&code), TW_OK);
  EXPECT_EQ(tw_code_created(&code), TW_INVALID_ARGUMENT);
  EXPECT_THAT(tw_last_error(), testing::HasSubstr("overlaps 'name'"));
  EXPECT_EQ(tw_code_deleted(&options), TW_OK);
}

// Walks through the C API from a real signal's context.
tw_sample_info SampleHere(void** frames, size_t limit,
                          tw_walk_options options = {}) {
  tw_sample_info info = {sizeof info, 0, nullptr, 0, 0};
  options.struct_size = sizeof options;
  InSignalHandler([&](const RegisterState& state) {
    tw_registers registers = {};
    registers.struct_size = sizeof registers;
    tw_registers_from_context(state.context, &registers);
    EXPECT_EQ(registers.pc, state.pc);
    tw_get_stack_sample(&registers, frames, limit, &info, &options);
  });
  return info;
}

TEST(CApi, RegistersThreadsAndStacks) {
  EXPECT_EQ(tw_current_thread_id(), static_cast<uint64_t>(gettid()));
  EXPECT_TRUE(tw_register_thread());
  static char stack[4096];
  EXPECT_TRUE(tw_register_stack(stack, sizeof stack));
  EXPECT_FALSE(tw_register_stack(stack, sizeof stack));
  EXPECT_TRUE(tw_unregister_stack(stack));
  EXPECT_FALSE(tw_unregister_stack(stack));
  void* library = dlopen(FIXTURES "/libplugin_small.so", RTLD_NOW);
  tw_refresh_modules();
  reinterpret_cast<int (*)(void (*)())>(dlsym(library, "CallBack"))([] {
    void* frames[64];
    EXPECT_EQ(SampleHere(frames, 64).end, TW_COMPLETE);
  });
  dlclose(library);
}

TEST(CApi, ScopesSetTheStateAndEndWithTheirOuterOne) {
  void* frames[64];
  tw_scope state;
  tw_scope entry;
  tw_scope exit;
  tw_scope callback;
  tw_enter_state(&state, TW_STATE_COMPILER);
  EXPECT_EQ(SampleHere(frames, 64).vm_state, TW_STATE_COMPILER);
  tw_enter_guest(&entry);
  tw_enter_exit(&exit, &exit, nullptr, nullptr, nullptr);
  EXPECT_EQ(
      SampleHere(frames, 64, {0, nullptr, nullptr, 0, 1, 1, 0}).frames_count,
      1U);
  EXPECT_EQ(frames[0], &exit);
  tw_enter_callback(&callback, &callback);
  EXPECT_EQ(SampleHere(frames, 64).external_callback_entry, &callback);
  tw_end_inner_scopes(&state);
  EXPECT_EQ(SampleHere(frames, 64).vm_state, TW_STATE_COMPILER);
  tw_leave(&state);
  EXPECT_EQ(SampleHere(frames, 64).vm_state, TW_STATE_NONE);
}

TEST(CApi, ASimulatorSuppliesTheStack) {
  tw_scope simulator;
  tw_enter_simulator(
      &simulator,
      [](tw_registers* registers, const void**, const void**, void* data) {
        registers->pc = data;
        return 1;
      },
      &simulator);
  void* frames[4];
  EXPECT_EQ(SampleHere(frames, 4).frames_count, 1U);
  EXPECT_EQ(frames[0], &simulator);
  tw_leave(&simulator);
}

TEST(CApi, ARuntimeIsSampledOnlyWhileItIsHeld) {
  tw_runtime* runtime = tw_runtime_create();
  void* frames[64];
  tw_runtime_acquire(runtime);
  EXPECT_EQ(SampleHere(frames, 64, {0, nullptr, runtime, 0, 0, 0, 0}).end,
            TW_COMPLETE);
  tw_runtime_release(runtime);
  EXPECT_EQ(SampleHere(frames, 64, {0, nullptr, runtime, 0, 0, 0, 0}).end,
            TW_NOT_HOLDER);
  tw_runtime_destroy(runtime);
}

TEST(CApi, TheResolverHoldsUntilItIsRemoved) {
  static void* slots[2];
  tw_set_return_address_resolver([](void** slot) { return slot + 1; });
  EXPECT_EQ(tw_resolve_return_address_slot(slots), slots + 1);
  tw_set_return_address_resolver(nullptr);
  EXPECT_EQ(tw_resolve_return_address_slot(slots), slots);
}

TEST(CApi, ASamplerPausesResumesAndStops) {
  tw_sampler* sampler =
      tw_sampler_create([](const tw_registers*, void*) {}, nullptr, nullptr);
  tw_sampler_pause(sampler);
  ASSERT_EQ(tw_sampler_start(sampler), TW_OK);
  Burn(20ms);
  EXPECT_TRUE(tw_sampler_is_active(sampler));
  EXPECT_EQ(tw_sampler_samples_taken(sampler), 0U);
  tw_sampler_resume(sampler);
  EXPECT_TRUE(SpinUntil([&] { return tw_sampler_samples_taken(sampler) > 0; }));
  tw_sampler_stop(sampler);
  EXPECT_FALSE(tw_sampler_is_active(sampler));
  tw_sampler_destroy(sampler);
}

TEST(CApi, AProfileHasItsLabelsInMemoryAndOnDisk) {
  tw_profiler* profiler = tw_profiler_create(nullptr);
  ASSERT_EQ(tw_profiler_start(profiler), TW_OK);
  tw_scope label;
  tw_enter_label(&label, "route", "/c");
  Burn(60ms);
  tw_leave(&label);
  tw_profile* profile = tw_profiler_flush(profiler);
  EXPECT_EQ(tw_profile_status(profile), TW_OK);
  std::string text;
  EXPECT_EQ(tw_profile_serialize(
                profile, TW_FORMAT_TEXT,
                [](const char* bytes, size_t size, void* out) {
                  static_cast<std::string*>(out)->assign(bytes, size);
                },
                &text),
            TW_OK);
  EXPECT_THAT(text, testing::HasSubstr("route=/c"));
  const TempFolder folder;
  EXPECT_EQ(tw_profile_save(profile, (folder / "é.txt").c_str()), TW_OK);
  EXPECT_EQ(ReadFile(folder / "é.txt"), text);
  tw_profile_destroy(profile);
  tw_profile_destroy(tw_profiler_stop(profiler));
  EXPECT_EQ(tw_profiler_start(profiler), TW_OK) << "it had not stopped";
  tw_profiler_destroy(profiler);
}

TEST(CApi, WritesPerfsFiles) {
  const TempFolder folder;
  const std::string process = std::to_string(getpid());
  static const char kCode[16] = {};
  const tw_code code = {sizeof code, kCode,   8,       "moved", nullptr,
                        nullptr,     nullptr, 0,       nullptr, 0,
                        0,           0,       nullptr, 0,       nullptr};
  ASSERT_EQ(tw_code_created(&code), TW_OK);
  EXPECT_EQ(tw_code_moved(kCode, kCode + 8), TW_OK);
  EXPECT_EQ(tw_start_perf_map(), TW_OK);
  EXPECT_EQ(tw_start_jit_dump(folder.path().c_str()), TW_OK);
  EXPECT_EQ(tw_stop_perf_files(), TW_OK);
  EXPECT_EQ(tw_code_deleted(kCode + 8), TW_OK);
  for (const std::filesystem::path& path :
       {folder / ("jit-" + process + ".dump"),
        {"/tmp/perf-" + process + ".map"}}) {
    EXPECT_THAT(ReadFile(path), testing::HasSubstr("moved"));
    std::filesystem::remove(path);
  }
}

TEST(CApi, EachFunctionIsCalledByATest) {
  const std::string header =
      ReadFile(FIXTURE_SOURCES "/../../include/tickwalk/tickwalk_c.h");
  const std::string tests =
      ReadFile(FIXTURE_SOURCES "/../c_api/c_api_test.cc") +
      ReadFile(FIXTURE_SOURCES "/../c_api/profiles_test.cc") +
      ReadFile(FIXTURE_SOURCES "/../push/pusher_test.cc");
  size_t count = 0;
  for (size_t at = 0;
       (at = header.find("TICKWALK_API ", at)) != std::string::npos; ++count) {
    at = header.find('(', at);
    const size_t name = header.rfind("tw_", at);
    const std::string call = header.substr(name, at + 1 - name);
    EXPECT_NE(tests.find(call), std::string::npos) << call;
  }
  EXPECT_GT(count, 45U);
}

}  // namespace
}  // namespace tickwalk::test

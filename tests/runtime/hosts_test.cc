// The two example runtimes.
#include <gmock/gmock.h>

#include "runtime/code_events.h"
#include "support/helpers.h"
#include "support/profiles.h"
#include "support/single_stepper.h"
#include "vm.h"

namespace tickwalk::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using tiny_vm::Op;
using tiny_vm::Tier;
using tiny_vm::Vm;

uint32_t reentered;
uint64_t Reenter(Vm& vm, uint64_t value) {
  return vm.Run(reentered, value) + 1;
}

uint32_t DefineChain(Vm& vm, Tier outer, Tier middle, Tier inner,
                     Vm::Native native, uint32_t rounds) {
  reentered = vm.Define("again", inner, {{Op::kMix, rounds, 1}});
  const uint32_t generated = vm.Define(
      "middle", middle,
      {{Op::kMix, rounds, 2}, {Op::kNative, vm.DefineNative(native), 3}});
  return vm.Define("outer", outer,
                   {{Op::kCall, generated, 4}, {Op::kMix, rounds, 5}});
}

// What a tick says apart from its native frames, in a form that needs no
// memory.
struct Seen {
  VmState state;
  void* callback;
  size_t count;
  struct {
    void* address;
    FrameKind kind;
    void* next_frame;
  } guests[4];
};

std::string Describe(const Seen& seen) {
  std::string text = seen.state == VmState::kNone    ? "none"
                     : seen.state == VmState::kGuest ? "guest"
                                                     : "external";
  if (seen.callback != nullptr)
    text += seen.callback == reinterpret_cast<void*>(Reenter) ? "+callback"
                                                              : "+wrong";
  for (size_t i = seen.count; i-- > 0;) {
    const bool is_interpreted = seen.guests[i].kind == FrameKind::kInterpreted;
    const auto site = internal::FindCodeAt(
        internal::ToAddress(seen.guests[i].address), internal::Clock::now());
    text += (is_interpreted ? " i:" : " g:") +
            (site.info ? site.info->description.name : "?");
  }
  return text;
}

class TinyVm : public testing::TestWithParam<Tier> {};

TEST_P(TinyVm, HasTheRightMixedStackStateAndCallbackAtEveryInstruction) {
  Vm vm;
  const uint32_t outer = DefineChain(vm, Tier::kInterpreted, GetParam(),
                                     Tier::kInterpreted, Reenter, 2);
  vm.Run(outer, 1);  // Binds every call.
  std::vector<Seen> steps;
  steps.reserve(100'000);
  StepOptions options;
  options.on_step = [&steps](const RegisterState& registers) {
    static TickSample tick;
    tick.Init(registers);
    Seen seen = {tick.state, tick.external_callback_entry, 0, {}};
    for (size_t i = 0; i < tick.frames_count; ++i) {
      if (tick.frame_kinds[i] != FrameKind::kNative)
        seen.guests[seen.count++] = {tick.frames[i], tick.frame_kinds[i],
                                     tick.frames[i + 1]};
    }
    steps.push_back(seen);
  };
  // The stepper checks the native and generated frames against its shadow
  // stack.
  const StepResult result = SingleStep([&] { vm.Run(outer, 1); }, options);
  EXPECT_GT(result.steps, 400U);
  EXPECT_EQ(result.wrong(), 0U) << result.misses;

  std::vector<std::string> phases;
  ProfileBuilder interpreters;
  const auto tick = std::make_unique<TickSample>();
  for (const Seen& seen : steps) {
    if (phases.empty() || phases.back() != Describe(seen))
      phases.push_back(Describe(seen));
    for (size_t i = 0; i < seen.count; ++i) {
      if (seen.guests[i].kind != FrameKind::kInterpreted) continue;
      tick->pc = tick->frames[0] = seen.guests[i].next_frame;
      tick->frames_count = 1;
      ASSERT_OK(interpreters.Add(*tick));
    }
  }
  const std::vector<std::string> inward = {"none",
                                           "guest",
                                           "guest i:outer",
                                           "guest i:outer g:middle",
                                           "external i:outer g:middle",
                                           "external+callback i:outer g:middle",
                                           "guest i:outer g:middle",
                                           "guest i:outer g:middle i:again"};
  std::vector<std::string> expected = inward;
  expected.insert(expected.end(), inward.rbegin() + 1, inward.rend());
  EXPECT_EQ(phases, expected);
  const Profile beneath = interpreters.Build();
  EXPECT_EQ(CountOf(beneath, "Vm::Interpret("), CountOf(beneath, ""))
      << Serialized(beneath);
}

TEST_P(TinyVm, ComputesAsTheInterpreterDoesAndIsNamedWhileItsCodeMoves) {
  const Vm::Native collect_and_reenter = [](Vm& vm, uint64_t value) {
    vm.Collect();
    return Reenter(vm, value);
  };
  Vm vm;
  const uint64_t expected =
      vm.Run(DefineChain(vm, Tier::kInterpreted, Tier::kInterpreted,
                         Tier::kInterpreted, Reenter, 5000),
             7);
  const uint32_t outer = DefineChain(vm, GetParam(), GetParam(), GetParam(),
                                     collect_and_reenter, 5000);
  Profiler profiler({.rate_hz = 4000});
  ASSERT_OK(profiler.Start());
  for (const auto start = OwnCpuTime(); OwnCpuTime() - start < 400ms;)
    ASSERT_EQ(vm.Run(outer, 7), expected);
  const Profile profile = profiler.Stop();
  EXPECT_EQ(profile.stats().truncated_samples, 0U) << Serialized(profile);
  EXPECT_EQ(CountOf(profile, "[unknown]"), 0);
  EXPECT_GT(CountOf(profile, "[garbage collection];"), 0);
  EXPECT_THAT(Serialized(profile),
              ContainsRegex(";main;[^\n]*;outer;[^\n]*;middle;[^\n]*;again "));
  EXPECT_THAT(
      Serialized(profile),
      testing::Not(ContainsRegex("garbage[^\n]*;(outer|middle|again)[; ]")));
}

INSTANTIATE_TEST_SUITE_P(Runtime, TinyVm,
                         testing::Values(Tier::kWithFramePointer,
                                         Tier::kFrameless),
                         [](const auto& test) {
                           return test.index == 0 ? "WithFramePointer"
                                                  : "Frameless";
                         });

// The folded profile of a script in tests/fixtures, after what it printed.
std::string ProfileLua(const std::string& script_and_arguments) {
  const TempFolder folder;
  const std::string output = folder / "out.folded";
  return OutputOf("cd " FIXTURE_SOURCES "; " LUA_PROFILE " -o " + output + " " +
                  script_and_arguments + "; echo status $?; cat " + output);
}

TEST(LuaProfile, SplitsTimeAsTheScriptDoes) {
  const std::string folded = ProfileLua("split.lua 900");
  const auto percent_in = [&folded](const char* function) {
    return 100.0 * static_cast<double>(CountOf(folded, function)) /
           static_cast<double>(CountOf(folded, ";main;"));
  };
  EXPECT_NEAR(percent_in(";one (split.lua:7);"), 100.0 / 7, 3);
  EXPECT_NEAR(percent_in(";two (split.lua:8);"), 200.0 / 7, 3);
  EXPECT_NEAR(percent_in(";four (split.lua:9);"), 400.0 / 7, 3);
}

TEST(LuaProfile, PutsLuaFunctionsAmongTheCFrames) {
  const std::string folded = ProfileLua("control_flow.lua an argument");
  EXPECT_THAT(folded, testing::StartsWith("an\targument\nstatus 3\n"));
  const auto expect_stack = [&](std::string pattern) {
    for (size_t at = 0; (at = pattern.find("...", at)) != std::string::npos;)
      pattern.replace(at, 3, "[^\n]*");
    EXPECT_THAT(folded, ContainsRegex(pattern +
                                      ";spin .control_flow.lua:2. [0-9][0-9]"));
  };
  expect_stack(
      ";main;...;main chunk ...;pcall .C.;...;lua_pcallk;...;function "
      ".control_flow.lua:6.");
  expect_stack(
      ";main chunk ...;sort .C.;...;lua_callk;...;function "
      ".control_flow.lua:7.");
  expect_stack(
      ";drive .control_flow.lua:12.;...;lua_resume;...;function "
      ".control_flow.lua:8.;pcall .C.;function .control_flow.lua:9.");
  expect_stack(
      ";main chunk .control_flow.lua:0.;liblua...;index .control_flow.lua:21.");
}

TEST(LuaProfile, NamesAMissingScript) {
  EXPECT_THAT(ProfileLua("missing.lua 2>&1"),
              HasSubstr("cannot open missing.lua"));
}

}  // namespace
}  // namespace tickwalk::test

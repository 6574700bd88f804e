#include <gmock/gmock.h>
#include <sys/mman.h>

#include <algorithm>
#include <csetjmp>
#include <iterator>
#include <thread>

#include "base/compiler.h"
#include "support/helpers.h"
#include "support/profiles.h"

extern "C" void TracedOuter(void (*callback)());
extern "C" void** TracerResolve(void** slot);

namespace tickwalk::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

TickSample last_tick;

const TickSample& Tick(const WalkOptions& options = {}) {
  InSignalHandler([&](const RegisterState& registers) {
    last_tick.Init(registers, options);
  });
  return last_tick;
}

std::vector<void*> FramesOf(const TickSample& sample) {
  return {sample.frames, sample.frames + sample.frames_count};
}
void* At(uintptr_t address) { return reinterpret_cast<void*>(address); }

TEST(Scopes, NestToAnyDepthAndEndWithAnException) {
  const std::function<void(int)> descend = [&](int depth) {
    const VmStateScope state(depth == 0 ? VmState::kIdle : VmState::kCompiler);
    if (depth > 0) descend(depth - 1);
    EXPECT_EQ(Tick().state, VmState::kIdle);
    throw std::runtime_error("expected");
  };
  EXPECT_THROW(descend(100), std::runtime_error);
  EXPECT_EQ(Tick().state, VmState::kNone);
}

[[gnu::noinline]] void JumpOutOfScopes(std::jmp_buf target) {
  const VmStateScope state(VmState::kCompiler);
  const InterpretedFrameScope frame(At(0x5000));
  std::longjmp(target, 1);
}

[[gnu::noinline]] TICKWALK_NO_SANITIZE VmState StateOverWrittenStack() {
  volatile char bytes[2000];
  for (volatile char& byte : bytes) byte = 0x55;
  return Tick().state;
}

TEST(Scopes, ThatALongjmpSkippedAreNotRead) {
  VmStateScope outer(VmState::kGuest);
  for (volatile int round = 0; round < 1000;) {
    round = round + 1;
    std::jmp_buf target;
    if (setjmp(target) == 0) JumpOutOfScopes(target);
    if (round % 500 == 0) outer.EndInnerScopes();
    EXPECT_EQ(StateOverWrittenStack(), VmState::kGuest);
    EXPECT_THAT(FramesOf(last_tick), Not(Contains(At(0x5000))));
  }
}

TEST(Scopes, ACallbackIsReportedOnlyWhileInnermost) {
  const ExternalCallbackScope callback(At(0x1234));
  EXPECT_EQ(Tick().external_callback_entry, At(0x1234));
  EXPECT_EQ(last_tick.tos, nullptr);
  const EntryScope entry;
  EXPECT_EQ(Tick().external_callback_entry, nullptr);
}

class FrameList final : public InterpreterFrames {
 public:
  bool Next(uintptr_t* cursor, const void** bytecode) const noexcept override {
    const uintptr_t innermost_first[] = {0, 0x300,
                                         0x200};  // The first is half built.
    if (*cursor == 3) return false;
    *bytecode = At(innermost_first[(*cursor)++]);
    return true;
  }
};

TEST(Scopes, AGuestOnlyWalkEndsAtTheOutermostEntry) {
  const InterpretedFrameScope outside(At(0x900));
  EXPECT_NE(Tick({.guest_only = true}).pc, nullptr);
  EXPECT_THAT(FramesOf(last_tick), IsEmpty());

  const EntryScope entry;
  InterpretedFrameScope frame(At(0x100));
  frame.set_offset(8);
  const InterpretedFrameScope half_built(nullptr);
  const FrameList list;
  const InterpreterScope interpreter(list);
  const ExitScope exit(At(0xf00));
  EXPECT_THAT(FramesOf(Tick({.guest_only = true})),
              ElementsAre(At(0x300), At(0x200), At(0x108)));
  EXPECT_EQ(last_tick.end, WalkEnd::kComplete);
  EXPECT_THAT(
      FramesOf(Tick({.guest_only = true, .include_called_function = true})),
      ElementsAre(At(0xf00), At(0x300), At(0x200), At(0x108)));

  std::vector<FrameKind> kinds;
  InSignalHandler([&](const RegisterState& registers) {
    FrameIterator frames(registers);
    for (StackFrame next; frames.Next(&next);) {
      if (kinds.empty() || kinds.back() != next.kind)
        kinds.push_back(next.kind);
    }
    EXPECT_EQ(frames.end(), WalkEnd::kComplete);
  });
  using enum FrameKind;
  EXPECT_THAT(kinds, ElementsAre(kNative, kExit, kInterpreted, kEntry,
                                 kInterpreted, kNative));

  const VmStateScope collecting(VmState::kGc);
  EXPECT_THAT(FramesOf(Tick()), Not(Contains(At(0x108))));
  EXPECT_EQ(last_tick.state, VmState::kGc);
}

// Stands for generated code that calls out and records its exit.
[[gnu::noinline]] void WalkWithLostRegisters(std::vector<void*>* expected) {
  auto** frame = static_cast<void**>(__builtin_frame_address(0));
  const std::vector<void*> whole = FramesOf(Tick());
  expected->assign(std::find(whole.begin(), whole.end(), frame[1]),
                   whole.end());
  const ExitScope exit(nullptr, frame + 1, frame + 2, frame[0]);
  InSignalHandler([](RegisterState registers) {
    registers.pc = nullptr;
    last_tick.Init(registers);
  });
}

TEST(Scopes, AWalkThatIsLostResumesAtTheExit) {
  std::vector<void*> expected;
  WalkWithLostRegisters(&expected);
  EXPECT_GT(expected.size(), 3U);
  EXPECT_EQ(FramesOf(last_tick), expected);
  EXPECT_EQ(last_tick.end, WalkEnd::kGuessed);
}

TEST(RuntimeInstance, IsSampledOnlyOnTheThreadThatHoldsIt) {
  RuntimeInstance moving;
  RuntimeInstance staying;
  EXPECT_EQ(Tick({.runtime = &moving}).end, WalkEnd::kNotHolder);
  std::atomic<int> strays{0};
  const auto check = [&strays](const RuntimeInstance& instance) {
    return [&](const RegisterState& registers) {
      if (!GetStackSample(registers, nullptr, 0, nullptr,
                          {.runtime = &instance}))
        ++strays;
    };
  };
  Sampler fast(check(moving), {.interval = 500us, .runtime = &moving});
  Sampler slow(check(staying), {.interval = 3ms, .runtime = &staying});
  ASSERT_OK(fast.Start());
  ASSERT_OK(slow.Start());
  staying.Acquire();
  for (uint64_t i = 1; i <= 3; ++i) {
    std::thread([&] {
      moving.Acquire();
      EXPECT_TRUE(SpinUntil([&] { return fast.samples_taken() >= 10 * i; }));
      moving.Release();
    }).join();
  }
  const uint64_t taken = fast.samples_taken();
  const uint64_t slow_taken = slow.samples_taken();
  EXPECT_TRUE(SpinUntil([&] { return slow.samples_taken() > slow_taken + 3; }));
  EXPECT_EQ(fast.samples_taken(), taken);
  EXPECT_EQ(strays, 0);
}

// Its program calls each function in turn from the one before, and spins in the
// last.
class SimulatedCpu final : public Simulator {
 public:
  bool GetState(State* state) const noexcept override {
    *state = {
        {const_cast<char*>(pc_), sp_, fp_}, stack_, stack_ + std::size(stack_)};
    return !is_busy_;
  }
  void Call(const char* function) {
    is_busy_ = true;
    *--sp_ = pc_ != nullptr ? const_cast<char*>(pc_) + 4 : nullptr;
    *--sp_ = fp_;
    fp_ = sp_;
    pc_ = function;
    is_busy_ = false;
  }

 private:
  void* stack_[16] = {};
  const char* pc_ = nullptr;
  void** sp_ = stack_ + std::size(stack_);
  void** fp_ = nullptr;
  std::atomic<bool> is_busy_{true};
};

TEST(Simulator, ShowsItsOwnStackOrAnEmptyOne) {
  static const char kCode[32] = {};
  ASSERT_OK(CodeCreated(Described("simulated_main", kCode, 16)));
  ASSERT_OK(CodeCreated(Described("simulated_leaf", kCode + 16, 16)));
  SimulatedCpu cpu;
  Profiler profiler;
  {
    const SimulatorScope simulating(cpu);
    EXPECT_NE(Tick().pc, nullptr);
    EXPECT_THAT(FramesOf(last_tick), IsEmpty());
    cpu.Call(kCode);
    cpu.Call(kCode + 16);
    ASSERT_OK(profiler.Start());
    Burn(100ms);
  }
  const Profile profile = profiler.Stop();
  EXPECT_THAT("\n" + Serialized(profile),
              testing::HasSubstr("\nsimulated_main;simulated_leaf "));
  EXPECT_EQ(CountOf(profile, "Burn"), 0);
  ASSERT_OK(CodeDeleted(kCode));
  ASSERT_OK(CodeDeleted(kCode + 16));
}

TEST(ReturnAddressResolver, MakesATracedStackRightOnEveryCall) {
  for (const bool is_set : {false, true, true, true, false}) {
    SetReturnAddressResolver(is_set ? TracerResolve : nullptr);
    TracedOuter([] { Tick(); });
    ProfileBuilder builder;
    ASSERT_OK(builder.Add(last_tick));
    EXPECT_EQ(last_tick.end,
              is_set ? WalkEnd::kComplete : WalkEnd::kBadAddress);
    EXPECT_EQ(CountOf(builder.Build(),
                      is_set ? "::TestBody();TracedOuter;TracedInner;"
                             : "[truncated];TracedInner;"),
              1);
  }
}

TEST(ProfileBuilder, KeepsAForcedSampleOutOfTheStatistics) {
  ProfileBuilder builder;
  last_tick = {};
  last_tick.update_stats = false;
  ASSERT_OK(builder.Add(last_tick));
  const Profile profile = builder.Build();
  EXPECT_EQ(profile.stats().samples + profile.stats().spoiled_samples, 0U);
  EXPECT_EQ(CountOf(profile, "[spoiled]"), 1);
}

}  // namespace
}  // namespace tickwalk::test

#include <dlfcn.h>
#include <execinfo.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iterator>
#include <thread>

#include "support/helpers.h"

namespace tickwalk::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

// A walk from a real signal, and libgcc's answer for the same stack.
struct Checked {
  Walk walk;
  std::vector<void*> expected;
};

Checked WalkHere(Unwinder unwinder = Unwinder::kAuto, int flags = 0) {
  Checked result;
  InSignalHandler(
      [&](const RegisterState& registers) {
        result.walk = WalkFrom(registers, unwinder);
        void* frames[256];
        void** end = frames + backtrace(frames, 256);
        result.expected.assign(std::find(frames, end, registers.pc), end);
      },
      flags);
  return result;
}

void ExpectRight(const Checked& checked) {
  EXPECT_TRUE(checked.walk.trusted);
  EXPECT_EQ(checked.walk.frames, checked.expected);
  EXPECT_EQ(checked.walk.end, WalkEnd::kComplete);
}

TEST(Walker, NeedsNoRegistration) {
  std::thread([] { ExpectRight(WalkHere()); }).join();
}

TEST(Walker, NeverWritesPastTheLimit) {
  InSignalHandler([](const RegisterState& registers) {
    const Walk whole = WalkFrom(registers);
    for (size_t limit = 0; limit <= whole.frames.size(); ++limit) {
      std::vector<void*> frames(limit + 1, &limit);
      SampleInfo info;
      EXPECT_TRUE(GetStackSample(registers, frames.data(), limit, &info));
      EXPECT_EQ(info.frames_count, limit);
      EXPECT_EQ(frames.back(), &limit);
      EXPECT_TRUE(
          std::equal(frames.begin(), frames.end() - 1, whole.frames.begin()));
      EXPECT_EQ(info.end, limit == whole.frames.size() ? WalkEnd::kComplete
                                                       : WalkEnd::kFrameLimit);
    }
    EXPECT_TRUE(GetStackSample(registers, nullptr, 0, nullptr));
  });
}

TEST(Walker, SpoilsASampleWhosePcIsNotCode) {
  const auto tick = std::make_unique<TickSample>();
  tick->Init(RegisterStateFromContext(nullptr));
  EXPECT_EQ(tick->pc, nullptr);
  EXPECT_EQ(tick->frames_count, 0U);
  EXPECT_EQ(tick->end, WalkEnd::kBadAddress);
}

TEST(Walker, KeepsThePcAndErrnoWhenTheStackIsUnreadable) {
  InSignalHandler([](RegisterState registers) {
    registers.sp = registers.fp = reinterpret_cast<void*>(0x2000);
    errno = EDOM;
    const Walk walk = WalkFrom(registers);
    EXPECT_EQ(errno, EDOM);
    EXPECT_THAT(walk.frames, ElementsAre(registers.pc));
    EXPECT_EQ(walk.end, WalkEnd::kBadStack);
  });
}

TEST(TickSample, HoldsTheWalkTheThreadAndTheTime) {
  const auto tick = std::make_unique<TickSample>();
  const auto before = std::chrono::steady_clock::now();
  InSignalHandler([&](const RegisterState& registers) {
    tick->Init(registers);
    EXPECT_EQ(tick->pc, registers.pc);
    EXPECT_EQ(tick->tos, *static_cast<void**>(registers.sp));
    EXPECT_EQ(std::vector(tick->frames, tick->frames + tick->frames_count),
              WalkFrom(registers).frames);
  });
  EXPECT_EQ(tick->thread, CurrentThreadId());
  EXPECT_GE(tick->timestamp, before);
  EXPECT_LE(tick->timestamp, std::chrono::steady_clock::now());
}

TEST(Walker, CrossesFromAnAlternateSignalStack) {
  std::thread([] {
    ASSERT_TRUE(RegisterThread());
    std::vector<char> memory(1 << 18);
    const stack_t alternate = {memory.data(), 0, memory.size()};
    stack_t before = {};
    ASSERT_EQ(sigaltstack(&alternate, &before), 0);
    ExpectRight(WalkHere(Unwinder::kAuto, SA_ONSTACK));
    InSignalHandler(
        [](const RegisterState&) {
          const Checked nested = WalkHere();
          ExpectRight(nested);
          EXPECT_EQ(std::count(nested.walk.kinds.begin(),
                               nested.walk.kinds.end(), FrameKind::kSignal),
                    1);
        },
        SA_ONSTACK);
    sigaltstack(&before, nullptr);
  }).join();
}

TEST(Walker, ReachesTheStartOfAFiberRegisteredOrNot) {
  static Checked checked;
  std::vector<char> memory(1 << 18);
  for (const bool registered : {false, true}) {
    ASSERT_TRUE(!registered || RegisterStack(memory.data(), memory.size()));
    ucontext_t origin;
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = {memory.data(), 0, memory.size()};
    fiber.uc_link = &origin;
    makecontext(
        &fiber, [] { checked = WalkHere(); }, 0);
    swapcontext(&origin, &fiber);
    ExpectRight(checked);
    EXPECT_EQ(checked.walk.kinds.back(), FrameKind::kFiberStart);
    EXPECT_EQ(UnregisterStack(memory.data()), registered);
  }
}

TEST(Walker, FollowsTheFramePointerThroughGeneratedCode) {
  // push rbp; mov rbp, rsp; call rdi; pop rbp; ret
  constexpr uint8_t kCode[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  auto* code = static_cast<uint8_t*>(mmap(nullptr, 4096,
                                          PROT_READ | PROT_WRITE | PROT_EXEC,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::copy(std::begin(kCode), std::end(kCode), code + 64);
  static Walk walk;
  reinterpret_cast<void (*)(void (*)())>(code +
                                         64)([] { walk = WalkHere().walk; });
  EXPECT_THAT(walk.frames, Contains(code + 64 + 6));
  EXPECT_THAT(walk.frames, Contains(__builtin_return_address(0)));
  EXPECT_EQ(walk.end, WalkEnd::kGuessed);
  munmap(code, 4096);
}

TEST(Walker, AgreesWithLibunwindWhichStaysPrivate) {
  ASSERT_OK(PrepareUnwinder(Unwinder::kLibunwind));
  InSignalHandler([](const RegisterState&) {
    InSignalHandler([](const RegisterState& registers) {
      const Walk theirs = WalkFrom(registers, Unwinder::kLibunwind);
      const Walk ours = WalkFrom(registers);
      EXPECT_EQ(theirs.frames, ours.frames);
      EXPECT_EQ(theirs.kinds, ours.kinds);
      EXPECT_EQ(theirs.end, WalkEnd::kGuessed);
      EXPECT_EQ(WalkFrom(registers, Unwinder::kLibunwind, 2).end,
                WalkEnd::kFrameLimit);
    });
  });
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "unw_backtrace"), nullptr);
}

class ReplacedLibrary : public testing::TestWithParam<const char*> {};

TEST_P(ReplacedLibrary, NeverGetsTheRulesOfTheOneBefore) {
  std::vector<void*> addresses;
  for (const char* variant : {"small", "large", "small", "large"}) {
    void* library = dlopen(
        (std::string(FIXTURES "/libplugin_") + variant + GetParam() + ".so")
            .c_str(),
        RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
    RefreshModules();
    addresses.push_back(dlsym(library, "CallBack"));
    for (int i = 0; i < 2; ++i) {
      reinterpret_cast<int (*)(void (*)())>(addresses.back())(
          [] { ExpectRight(WalkHere()); });
    }
    dlclose(library);
  }
  EXPECT_EQ(addresses[2], addresses[3])
      << "the test needs the address to be reused";
}

INSTANTIATE_TEST_SUITE_P(Walker, ReplacedLibrary,
                         testing::Values("", "_anonymous"),
                         [](const auto& test) {
                           return test.index == 0 ? "WithBuildId"
                                                  : "WithoutBuildId";
                         });

TEST(Walker, SurvivesALibraryUnloadedDuringTheWalk) {
  std::atomic<char*> code{nullptr};
  std::atomic<bool> done{false};
  std::thread loader([&] {
    for (int i = 0; i < 3000; ++i) {
      void* library =
          dlopen(i % 2 == 0 ? FIXTURES "/libplugin_small_anonymous.so"
                            : FIXTURES "/libplugin_large.so",
                 RTLD_NOW);
      code = static_cast<char*>(dlsym(library, "CallBack"));
      dlclose(library);
    }
    done = true;
  });
  size_t trusted = 0;
  for (size_t i = 0; !done; ++i) {
    void* stack[64] = {};
    char* pc = code;
    if (pc != nullptr && WalkFrom({pc + i % 16, stack, stack}).trusted)
      ++trusted;
  }
  loader.join();
  EXPECT_GT(trusted, 0U);
}

}  // namespace
}  // namespace tickwalk::test

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <csetjmp>
#include <iostream>
#include <stdexcept>
#include <thread>

#include "support/helpers.h"
#include "support/single_stepper.h"
#include "support/workloads.h"

// One entry for each way in which fixtures/frame_shapes.c is compiled.
#define SHAPES(entry, optimised, frame_pointers, tables) \
  extern "C" long entry();
#include "frame_shapes.inc"
#undef SHAPES

namespace tickwalk::test {
namespace {

void ExpectExact(const StepResult& result, size_t min_steps) {
  EXPECT_GE(result.steps, min_steps);
  EXPECT_EQ(result.wrong(), 0U) << result.misses;
}

struct Library {
  const char* name;
  void (*run)();
};

class SystemLibrary : public testing::TestWithParam<Library> {};

TEST_P(SystemLibrary, IsWalkedExactlyAtEveryInstruction) {
  constexpr size_t kSteps = 300'000;
  const StepResult result = SingleStep(GetParam().run, {.max_steps = kSteps});
  std::cout << result.exact << " exact and " << result.exact_and_complete
            << " complete of " << result.steps << '\n';
  EXPECT_EQ(result.steps, kSteps);
  EXPECT_EQ(result.wrong(), 0U) << result.misses;
  EXPECT_GE(result.exact_and_complete, kSteps - kSteps / 100);
}

INSTANTIATE_TEST_SUITE_P(
    SingleStep, SystemLibrary,
    testing::Values(Library{"Sqlite", [] { RunSqlite(20); }},
                    Library{"Lua", RunLua}, Library{"Zlib", RunZlib},
                    Library{"LibcAndLibstdcxx", RunStandardLibraries}),
    [](const auto& test) { return test.param.name; });

struct Shapes {
  const char* name;
  long (*entry)();
  bool optimised, frame_pointers, tables;
};

class FrameShapes : public testing::TestWithParam<Shapes> {};

TEST_P(FrameShapes, AreWalkedExactly) {
  const Shapes shapes = GetParam();
  const StepResult result = SingleStep(
      shapes.entry, {.only_at_calls = shapes.optimised && !shapes.tables});
  ExpectExact(result, 250);
  if (shapes.tables) {
    EXPECT_EQ(result.exact_and_complete, result.steps);
  } else {
    EXPECT_LT(result.exact_and_complete, result.steps / 10)
        << "a guess was called complete";
    ExpectExact(SingleStep(shapes.entry, {.only_at_calls = true,
                                          .unwinder = Unwinder::kFramePointer}),
                250);
  }
}

constexpr Shapes kShapes[] = {
#define SHAPES(entry, optimised, frame_pointers, tables) \
  {#entry, entry, optimised, frame_pointers, tables},
#include "frame_shapes.inc"
#undef SHAPES
};
INSTANTIATE_TEST_SUITE_P(SingleStep, FrameShapes, testing::ValuesIn(kShapes),
                         [](const auto& test) { return test.param.name; });

// Assembly with no table, which keeps sp in another register and realigns its
// stack. Its epilogue is further away than a search for a return goes.
asm(R"(
  .macro realigned name, keeper
  .text
  .type \name, @function
\name:
  sub $24, %rsp
  mov \keeper, (%rsp)
  mov %rbp, 8(%rsp)
  mov %rsp, \keeper
  sub $5000, %rsp
  and $-4096, %rsp
  xor %ebp, %ebp
  .rept 2500
  lea 0x1234(%rax), %rax
  .endr
  mov \keeper, %rsp
  mov (%rsp), \keeper
  mov 8(%rsp), %rbp
  add $24, %rsp
  ret
  .size \name, . - \name
  .endm
  realigned KeepsSpInRbx, %rbx
  realigned KeepsSpInR14, %r14
)");
extern "C" void KeepsSpInRbx();
extern "C" void KeepsSpInR14();

TEST(SingleStep, WalksAssemblyThatKeepsSpInAnotherRegister) {
  for (void (*kernel)() : {KeepsSpInRbx, KeepsSpInR14})
    ExpectExact(SingleStep(kernel), 2500);
}

class LazyBinding : public testing::TestWithParam<const char*> {};

TEST_P(LazyBinding, IsWalkedExactlyInALibraryLoadedLater) {
  void* library =
      dlopen((std::string(FIXTURES "/libplugin_") + GetParam() + ".so").c_str(),
             RTLD_LAZY);
  ASSERT_NE(library, nullptr) << dlerror();
  RefreshModules();
  const auto call =
      reinterpret_cast<long (*)(const char*)>(dlsym(library, "CallLibc"));
  const StepResult first = SingleStep([call] { call("12"); });
  const StepResult bound = SingleStep([call] { call("12"); });
  ExpectExact(first, bound.steps + 200);
  ExpectExact(bound, 20);
  dlclose(library);
}

INSTANTIATE_TEST_SUITE_P(SingleStep, LazyBinding,
                         testing::Values("bfd", "gold", "lld", "mold"),
                         [](const auto& test) { return test.param; });

TEST(SingleStep, LoadingAndUnloadingALibraryIsNeverWrongAndComplete) {
  const StepResult result = SingleStep(
      [] { dlclose(dlopen(FIXTURES "/libplugin_bfd.so", RTLD_NOW)); });
  EXPECT_GT(result.steps, 5000U);
  EXPECT_EQ(result.wrong(), 0U) << result.misses;
}

TEST(SingleStep, AHandlerIsWalkedThroughItsSignalFrame) {
  StepResult result;
  InSignalHandler([&](const RegisterState&) {
    result = SingleStep(RunStandardLibraries, {.max_steps = 5000});
  });
  ExpectExact(result, 5000);
  EXPECT_EQ(result.exact_and_complete, result.steps);
}

TEST(SingleStep, AThreadIsWalkedToItsStart) {
  StepResult result;
  std::thread([&] {
    result = SingleStep(RunStandardLibraries, {.max_steps = 5000});
  }).join();
  ExpectExact(result, 5000);
  EXPECT_EQ(result.exact_and_complete, result.steps);
}

// alloca gives both functions a frame pointer, which libgcc overwrites with the
// catcher's before it leaves, as it does the return address.
[[gnu::noinline]] void Thrower(size_t size) {
  static_cast<volatile char*>(alloca(size))[0] = 0;
  throw std::runtime_error("expected");
}

[[gnu::noinline]] void Catcher(size_t size) {
  static_cast<volatile char*>(alloca(size))[0] = 0;
  try {
    Thrower(size);
  } catch (const std::runtime_error&) {
    KeepFrame();
  }
}

TEST(SingleStep, AThrowIsNeverWrongAndComplete) {
  volatile size_t size = 16;
  const StepResult result = SingleStep([&] { Catcher(size); });
  EXPECT_EQ(result.wrong_but_complete, 0U) << result.misses;
  EXPECT_GT(result.exact_and_complete, result.steps * 95 / 100)
      << result.misses;
}

[[gnu::noinline]] void Jumper(std::jmp_buf target) { std::longjmp(target, 1); }

TEST(SingleStep, ALongjmpIsNeverWrongAndComplete) {
  const StepResult result = SingleStep([] {
    std::jmp_buf target;
    if (setjmp(target) == 0) Jumper(target);
  });
  EXPECT_EQ(result.wrong_but_complete, 0U) << result.misses;
  EXPECT_LE(result.wrong(), 20U) << result.misses;
  EXPECT_GT(result.exact_and_complete, 50U);
}

}  // namespace
}  // namespace tickwalk::test

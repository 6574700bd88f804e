#include <dlfcn.h>
#include <gtest/gtest.h>

#include <thread>

#include "platform/context.h"
#include "platform/thread.h"
#include "support/helpers.h"
#include "support/outside.h"

namespace tickwalk::internal {
namespace {

// A stack through a library, whose thread has ended and which is unloaded.
class CopiedStackTest : public testing::Test {
 protected:
  void SetUp() override {
    void* library = dlopen(FIXTURES "/libplugin_small.so", RTLD_NOW);
    ASSERT_NE(library, nullptr);
    outside.FollowSelf();
    static CopiedStackTest* self;
    self = this;
    std::thread(
        reinterpret_cast<int (*)(void (*)())>(dlsym(library, "CallBack")),
        +[] { self->Copy(); })
        .join();
    dlclose(library);
  }

  void Copy() {
    const uintptr_t end = CurrentStackBounds()->end;
    test::InSignalHandler([&](const RegisterState& state) {
      live = test::WalkFrom(state).frames;
      ReadContext(state.context, &registers);
      range = {ToAddress(state.sp), end};
      for (uintptr_t at = range.begin; at < end; at += kWordSize)
        words.push_back(LoadForeign(at));
    });
  }

  WalkEnd Walk(const RegisterFile& start, AddressRange part) {
    const WalkedStack stack = outside.Walk(start, {part, words.data()});
    walked = stack.frames;
    EXPECT_TRUE(walked.size() <= live.size() &&
                std::equal(walked.begin(), walked.end(), live.begin()));
    return stack.end;
  }

  test::Outside outside;
  RegisterFile registers;
  AddressRange range;
  std::vector<uintptr_t> words;
  std::vector<void*> live;
  std::vector<void*> walked;
};

TEST_F(CopiedStackTest, IsWalkedAfterItsLibraryAndThreadAreGone) {
  EXPECT_EQ(Walk(registers, range), WalkEnd::kComplete);
  EXPECT_EQ(walked, live);
}

TEST_F(CopiedStackTest, IsNeverWrongFromThePcAndSpAlone) {
  RegisterFile few;
  few.pc = registers.pc;
  few.Set(Cpu::kSp, range.begin);
  const bool is_complete = Walk(few, range) == WalkEnd::kComplete;
  EXPECT_EQ(is_complete, walked == live);
  EXPECT_GE(walked.size(), 2U);
}

TEST_F(CopiedStackTest, IsNotCompleteWhereverItIsCut) {
  for (uintptr_t end = range.begin; end < range.end; end += kWordSize) {
    const bool is_complete =
        Walk(registers, {range.begin, end}) == WalkEnd::kComplete;
    ASSERT_EQ(is_complete, walked == live) << end - range.begin;
  }
}

}  // namespace
}  // namespace tickwalk::internal

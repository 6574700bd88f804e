// What no real Python shows on demand. check_python.sh runs real ones.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/fake_python.h"

namespace tickwalk::internal {
namespace {

std::string ProblemOf(FakePython& python) {
  const GuestStack stack = python.ReadStack();
  EXPECT_TRUE(stack.frames.empty());
  return std::string(stack.problem);
}

TEST(Python, PlacesAFrameByItsEntryOnTheNativeStack) {
  FakePython python(13);
  const GuestStack stack = python.ReadStack();
  ASSERT_EQ(stack.frames.size(), 1U);
  EXPECT_EQ(stack.frames[0].function, "f");
  EXPECT_EQ(stack.frames[0].file, "a.py");
  EXPECT_EQ(stack.frames[0].line, 42U);
  EXPECT_EQ(stack.frames[0].native_index, 1U);
  EXPECT_FALSE(stack.is_cut);
}

TEST(Python, NeverGuessesAtABuildThatItDoesNotKnow) {
  using testing::HasSubstr;
  FakePython newer(16);
  EXPECT_THAT(ProblemOf(newer), HasSubstr("3.16 is not known"));
  FakePython older(10);
  older.symbols.erase("Py_Version");
  EXPECT_THAT(ProblemOf(older), HasSubstr("older than 3.11"));
  FakePython beta(13);
  beta.Set(FakePython::kVersion, 0x030d00b1);
  EXPECT_THAT(ProblemOf(beta), HasSubstr("beta"));
  FakePython unusual(13);
  unusual.Set(FakePython::kCodeType + 32, 216);
  EXPECT_THAT(ProblemOf(unusual), HasSubstr("unusual layout"));
}

TEST(Python, ADamagedChainIsCutAndSaysSo) {
  for (const uintptr_t previous :
       {FakePython::kFrame, uintptr_t{0}, uintptr_t{99'999}}) {
    FakePython python(13);
    python.Set(FakePython::kThread + 160, 7);
    python.Set(FakePython::kFrame + 8, previous);
    EXPECT_TRUE(python.ReadStack().is_cut) << previous;
  }
}

}  // namespace
}  // namespace tickwalk::internal

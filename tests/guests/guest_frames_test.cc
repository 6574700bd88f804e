#include "guests/guest_frames.h"

#include <gtest/gtest.h>

#include <string>

namespace tickwalk::internal {
namespace {

// Each frame is a letter, and the digit of the native frame that runs it. A `|`
// goes on to the next runtime, and a `!` is a cut.
std::string MergeRuntimes(std::string_view frames) {
  std::string room(GuestFramesSize(), '\0');
  GuestFrameWriter out(room);
  size_t runtime = 0;
  for (const char letter : frames) {
    if (letter == '|') out.StartRuntime(++runtime);
    if (letter == '!') out.Cut();
    if (std::isdigit(letter) != 0) out.Place(static_cast<size_t>(letter - '0'));
    if (std::isalpha(letter) == 0) continue;
    out.StartFrame(1);
    out.AddUtf8({&letter, 1});
    out.EndText();
    out.EndText();
  }
  GuestStack stack;
  stack.Read({room.data(), out.size()});
  std::string merged;
  for (const GuestStack::Frame& frame : stack.frames)
    merged +=
        std::string(frame.function) + std::to_string(frame.runtime.value_or(9));
  return merged + (stack.is_cut ? "!" : "");
}

TEST(GuestFrames, OfSeveralRuntimesMergeInStackOrder) {
  EXPECT_EQ(MergeRuntimes("ab1c5|x3y7"), "a0b0x1c0y1");
  EXPECT_EQ(MergeRuntimes("ab1c5|x3!"), "a0b0x1!");
}

}  // namespace
}  // namespace tickwalk::internal

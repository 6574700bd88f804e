#include <gtest/gtest.h>

#include "support/maze.h"

namespace tickwalk::internal {
namespace {

template <typename Layouts>
void ExpectToSurvive(const GuestRuntime& runtime, const Layouts& layouts) {
  const auto maze = std::make_unique<Maze>();
  for (const auto& layout : layouts) {
    size_t frames = 0;
    for (int round = 0; round < 400; ++round) {
      maze->Shuffle();
      LinkRoots(*maze, layout);
      const GuestStack stack = maze->Read(runtime);
      EXPECT_TRUE(IsWithinLimits(stack));
      frames += stack.frames.size();
    }
    EXPECT_GT(frames, 0U) << layout.version;
  }
}

TEST(DamagedMemory, Lua) { ExpectToSurvive(kLua, kLuaLayouts); }
TEST(DamagedMemory, Php) { ExpectToSurvive(kPhp, kPhpLayouts); }
TEST(DamagedMemory, Ruby) { ExpectToSurvive(kRuby, kRubyLayouts); }

}  // namespace

}  // namespace tickwalk::internal

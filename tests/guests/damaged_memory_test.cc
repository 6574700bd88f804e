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
TEST(DamagedMemory, APhpGeneratorWithNoCallerYetIsCutShort) {
  constexpr uintptr_t kFrame = Maze::kBase + 0x3000, kFunction = kFrame + 0x200;
  const auto maze = std::make_unique<Maze>();
  for (const PhpLayout& layout : kPhpLayouts) {
    maze->Shuffle();
    maze->size = 4096 * kWordSize;
    LinkRoots(*maze, layout);
    maze->Set(Maze::kRoot + layout.current_frame, kFrame);
    maze->Set(kFrame + layout.frame_previous, uintptr_t{0});
    maze->Set(kFrame + layout.frame_function, kFunction);
    maze->Set(kFunction + layout.function_type,
              static_cast<uint8_t>(layout.user_type));
    maze->Set(kFunction + layout.function_file, kFunction);
    for (const bool is_generator : {false, true}) {
      maze->Set(kFrame + layout.frame_flags,
                uint32_t{layout.top_flag |
                         (is_generator ? layout.generator_flag : 0)});
      const GuestStack stack = maze->Read(kPhp);
      EXPECT_EQ(stack.is_cut, is_generator) << layout.version;
      EXPECT_EQ(stack.frames.size(), is_generator ? 0U : 1U);
    }
  }
}
TEST(DamagedMemory, Ruby) { ExpectToSurvive(kRuby, kRubyLayouts); }

}  // namespace

}  // namespace tickwalk::internal

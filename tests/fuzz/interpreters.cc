// The input chooses a Lua, a PHP or a Ruby, and changes words of its memory.
#include "base/byte_cursor.h"
#include "fuzz.h"
#include "support/maze.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  static Maze maze;
  ByteCursor in(bytes);
  const auto choice = in.Read<uint8_t>();
  const auto read = [&](const GuestRuntime& runtime, const auto& layouts) {
    maze.random.seed(in.Read<uint16_t>());
    maze.Shuffle();
    LinkRoots(maze, layouts[choice / 3 % std::size(layouts)]);
    while (!in.AtEnd()) {
      const auto place = in.Read<uint16_t>();
      const uintptr_t value = in.Read<uint32_t>();
      maze.Set(
          Maze::kBase + place % 4096 * kWordSize,
          place >> 15 != 0 ? Maze::kBase + value % 4096 * kWordSize : value);
    }
    Check(IsWithinLimits(maze.Read(runtime)));
  };
  choice % 3 == 0   ? read(kLua, kLuaLayouts)
  : choice % 3 == 1 ? read(kPhp, kPhpLayouts)
                    : read(kRuby, kRubyLayouts);
}

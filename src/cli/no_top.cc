#include "cli/top.h"

namespace tickwalk::internal {

// NOLINTNEXTLINE(performance-unnecessary-value-param)
int RunTop(RecordRequest /*request*/, Console& console) {
  console.Say(
      "this build has no `top`. Configure it with -DTICKWALK_TOP=ON, which "
      "needs ncurses");
  return 1;
}

}  // namespace tickwalk::internal

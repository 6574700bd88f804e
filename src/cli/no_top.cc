#include "cli/top.h"

namespace tickwalk::internal {

int RunTop(RecordRequest /*request*/,
           Console& console) {  // NOLINT(performance-unnecessary-value-param)
  console.Say(
      "this build has no `top`. Configure it with -DTICKWALK_TOP=ON, which "
      "needs ncurses");
  return 1;
}

}  // namespace tickwalk::internal

#include "record/record.h"

namespace tickwalk::internal {

int RunRecord(const RecordRequest& /*request*/, Console& console) {
  console.Say(
      "record needs Linux, and a build without sanitizers. Link the "
      "program with tickwalk and use Profiler");
  return 1;
}

}  // namespace tickwalk::internal

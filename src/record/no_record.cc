#include "record/dump.h"
#include "record/record.h"

namespace tickwalk::internal {

int RunRecord(const RecordRequest& /*request*/, Console& console) {
  console.Say(
      "record needs Linux, and a build without sanitizers. Link the "
      "program with tickwalk and use Profiler");
  return 1;
}

Status RunDump(const DumpRequest& /*request*/, Console& /*console*/) {
  return {StatusCode::kUnsupported,
          "dump needs Linux, and a build without sanitizers"};
}

}  // namespace tickwalk::internal

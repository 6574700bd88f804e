#ifndef TICKWALK_RECORD_DUMP_H_
#define TICKWALK_RECORD_DUMP_H_

#include "tickwalk/status.h"
#include "views/console.h"

namespace tickwalk::internal {

struct DumpRequest {
  int process = 0;
  bool is_json = false;
  bool is_full = false;
};

// Prints what each thread of a running process is doing, and stops none.
Status RunDump(const DumpRequest& request, Console& console);

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_DUMP_H_

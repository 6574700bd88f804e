#ifndef TICKWALK_CLI_TOP_H_
#define TICKWALK_CLI_TOP_H_

#include "record/record.h"
#include "views/console.h"

namespace tickwalk::internal {

// Shows a recording as a live table, or into a pipe as plain lines. Returns the
// status to exit with.
int RunTop(RecordRequest request, Console& console);

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_TOP_H_

#include <iostream>

#include "cli/record.h"

namespace tickwalk::internal {

int RunRecord(const RecordRequest& /*request*/) {
  std::cerr << "tickwalk: record needs Linux with glibc, and a build without "
               "sanitizers. Link the program with tickwalk and use Profiler\n";
  return 1;
}

}  // namespace tickwalk::internal

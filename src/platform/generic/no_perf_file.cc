#include "platform/perf_file.h"

namespace tickwalk::internal {

Status PerfFile::Create(const std::string& /*prefix*/,
                        const std::string& /*suffix*/, bool /*announce*/,
                        std::unique_ptr<PerfFile>* /*file*/) {
  return {StatusCode::kUnsupported, "perf's files are for Linux alone"};
}

}  // namespace tickwalk::internal

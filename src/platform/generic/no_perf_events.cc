#include "platform/perf_events.h"

namespace tickwalk::internal {

Status PerfEvents::Open(Nanos /*period*/, int /*signal*/, int /*lowest_tag*/,
                        std::unique_ptr<PerfEvents>* /*events*/) {
  return {StatusCode::kUnsupported, "this system has no perf events"};
}

}  // namespace tickwalk::internal

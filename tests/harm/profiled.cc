// Runs a default Profiler around the whole of the program that links this file.
// If WALL is set it uses the wall clock.
#include <tickwalk/tickwalk.h>

#include <cstdlib>

namespace {

struct WholeRun {
  WholeRun() {
    if (!profiler.Start().ok()) std::abort();
  }
  ~WholeRun() {
    if (!profiler.Stop().Save("out.folded").ok()) std::abort();
  }

  tickwalk::Profiler profiler{{.clock = std::getenv("WALL") != nullptr
                                            ? tickwalk::ProfileClock::kWall
                                            : tickwalk::ProfileClock::kCpu}};
} whole_run;

}  // namespace

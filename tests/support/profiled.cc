// Runs a Profiler around the whole of the program that links this file. Its
// options are the defaults, unless WALL, HEAP, RATE or SOURCE is set.
#include <tickwalk/tickwalk.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

tickwalk::ProfilerOptions ReadOptions() {
  tickwalk::ProfilerOptions options;
  options.keep_times = std::getenv("WALL") != nullptr;
  if (options.keep_times) options.clock = tickwalk::ProfileClock::kWall;
  if (const char* interval = std::getenv("HEAP")) {
    options.heap = true;
    options.heap_interval = std::strtoul(interval, nullptr, 10);
  }
  if (const char* rate = std::getenv("RATE")) options.rate_hz = std::atoi(rate);
  if (const char* source = std::getenv("SOURCE")) {
    const std::string_view name = source;
    if (name == "timer") options.source = tickwalk::TickSource::kTimer;
    if (name == "signal") options.source = tickwalk::TickSource::kSignal;
  }
  return options;
}

struct WholeRun {
  WholeRun() {
    if (const tickwalk::Status status = profiler.Start(); !status.ok()) {
      std::fprintf(stderr, "%s\n", status.message().c_str());
      std::_Exit(2);
    }
  }
  ~WholeRun() {
    const tickwalk::Profile profile = profiler.Stop();
    if (!profile.Save("out.folded").ok() || !profile.Save("out.pb.gz").ok())
      std::abort();
  }

  tickwalk::Profiler profiler{ReadOptions()};
} whole_run;

}  // namespace

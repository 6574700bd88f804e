// The time of a Flush with names, on SQLite at 1 kHz, with and without the
// cache of symbols. The first Flush of each is left out.
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "support/cpu_time.h"
#include "support/workloads.h"

namespace {

double MedianFlush(const tickwalk::ProfilerOptions& options) {
  using namespace tickwalk::test;
  tickwalk::Profiler profiler(options);
  if (!profiler.Start().ok()) return 0;
  std::vector<double> times;
  for (int i = 0; i < 12; ++i) {
    RepeatFor(std::chrono::milliseconds(300), [] { RunSqlite(200); });
    const auto start = OwnCpuTime();
    profiler.Flush();
    times.push_back(
        std::chrono::duration<double, std::milli>(OwnCpuTime() - start)
            .count());
  }
  std::sort(times.begin() + 1, times.end());
  return times[6];
}

}  // namespace

int main() {
  const double uncached = MedianFlush({.symbol_cache_limit = 0});
  const double cached = MedianFlush({});
  std::printf("%.2f ms with the cache, and %.2f ms without: %.3f\n", cached,
              uncached, cached / uncached);
}

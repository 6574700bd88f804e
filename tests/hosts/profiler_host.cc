// Runs the full library as a user would: a Profiler on each tick source that
// the system allows, then names, times and every format.
//
// Usage: profiler_host [SOURCE...]   Each source named must be allowed.
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <sstream>
#include <string>
#include <thread>

namespace {

double ThreadMilliseconds() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e3 * static_cast<double>(time.tv_sec) +
         1e-6 * static_cast<double>(time.tv_nsec);
}

[[gnu::always_inline]] inline void Inlined() {
  for (int i = 0; i < 1'000'000; ++i) asm volatile("");
}

template <int kMilliseconds>
[[gnu::noinline]] void Work(double* used) {
  const double start = ThreadMilliseconds();
  do Inlined();
  while ((*used = ThreadMilliseconds() - start) < kMilliseconds);
}

[[gnu::noinline]] void Caller(double* used) {
  Work<600>(used);
  asm volatile("");
}

// The counts of a folded profile are milliseconds, at the default rate.
double TimeIn(const std::string& folded, const std::string& outer,
              const std::string& inner) {
  std::istringstream lines(folded);
  double sum = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find(inner, line.find(outer)) != std::string::npos &&
        line.find("[truncated]") == std::string::npos)
      sum += std::strtod(line.c_str() + line.rfind(' '), nullptr);
  }
  return sum;
}

bool Check(const std::string& name, tickwalk::TickSource source,
           bool is_required) {
  tickwalk::ProfilerOptions options;
  options.source = source;
  tickwalk::Profiler profiler(options);
  if (const tickwalk::Status status = profiler.Start(); !status.ok()) {
    std::printf("%s: %s\n", name.c_str(), status.message().c_str());
    return !is_required && status.code() == tickwalk::StatusCode::kUnsupported;
  }
  double on_main = 0;
  double on_other = 0;
  Caller(&on_main);
  std::thread([&on_other] {
    tickwalk::RegisterThread();
    Work<400>(&on_other);
  }).join();
  const tickwalk::Profile profile = profiler.Stop();

  bool is_right = profile.status().ok();
  std::string text;
  using enum tickwalk::Format;
  for (const tickwalk::Format format :
       {kPprof, kHtml, kText, kSpeedscope, kCpuProfile, kFolded})
    is_right &= profile.Serialize(format, &text).ok() && !text.empty();
  const double errors[] = {
      TimeIn(text, "::Caller(", "::Work<600>") / on_main - 1,
      TimeIn(text, "", "::Work<400>") / on_other - 1};
  std::printf("%s: errors of %+.1f%% and %+.1f%%\n", name.c_str(),
              100 * errors[0], 100 * errors[1]);
  is_right &= std::abs(errors[0]) < 0.15 && std::abs(errors[1]) < 0.15 &&
              TimeIn(text, "::Work<600>", "Inlined") > on_main / 2;
  if (!is_right) std::puts(text.c_str());
  return is_right;
}

}  // namespace

int main(int argc, char** argv) {
  using enum tickwalk::TickSource;
  bool is_right = true;
  for (const auto& [name, source] :
       {std::pair<std::string, tickwalk::TickSource>{"signal", kSignal},
        {"timer", kTimer},
        {"perf", kPerf}})
    is_right &=
        Check(name, source, std::count(argv + 1, argv + argc, name) != 0);
  return is_right ? 0 : 1;
}

// Preloaded into a real program, it times walks on that program's ticks and
// prints the result as the program ends. benchmarks/real_ticks runs it.
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <numeric>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using tickwalk::RegisterState;

constexpr int kMaxFrames = 512;
void* frames[kMaxFrames];

struct Contender {
  // Returns how many frames it found.
  int (*walk)(const RegisterState&);
  std::vector<double> times = std::vector<double>(100'000);
  size_t count = 0;
  double depths = 0;

  double Mean() const {
    return std::accumulate(times.begin(), times.end(), 0.0) /
           static_cast<double>(count);
  }
  double Percentile(size_t percent) const {
    return times[count * percent / 100];
  }
};

class Contest {
 public:
  Contest() {
    tickwalk::RegisterThread();
    unw_backtrace(frames, 4);  // It allocates at first.
    if (!sampler_.Start().ok()) std::abort();
  }

  ~Contest() {
    sampler_.Stop();
    if (tick_ < 1000) return;  // A compiler's driver, say.
    for (Contender& contender : contenders_) {
      contender.times.resize(contender.count);
      std::sort(contender.times.begin(), contender.times.end());
    }
    const auto& [own, peer] = contenders_;
    const auto count = static_cast<double>(own.count);
    std::fprintf(stderr,
                 "%s: %.0f ticks each, %.0f frames deep (%.0f for "
                 "unw_backtrace, from the handler)\n",
                 program_invocation_short_name, count, own.depths / count,
                 peer.depths / static_cast<double>(peer.count));
    const auto print = [](const char* name, double time, double peers) {
      std::fprintf(stderr,
                   "  %-16s %6.0f ns, unw_backtrace %6.0f ns, ratio %.1f\n",
                   name, time, peers, peers / time);
    };
    print("mean", own.Mean(), peer.Mean());
    print("median", own.Percentile(50), peer.Percentile(50));
    print("99th percentile", own.Percentile(99), peer.Percentile(99));
  }
  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;

 private:
  // They take turns, so that neither warms the stack for the other. A turn is
  // many ticks, so that each runs once a millisecond, as in a profiler.
  void OnTick(const RegisterState& registers) {
    constexpr size_t kTurn = 50;
    Contender& contender = contenders_[tick_++ / kTurn % 2];
    if (contender.count == contender.times.size()) return;
    const auto walk = contender.walk;
    Clock::now();  // Warms the clock.
    const auto start = Clock::now();
    const int depth = walk(registers);
    const std::chrono::duration<double, std::nano> time = Clock::now() - start;
    contender.times[contender.count++] = time.count();
    contender.depths += depth;
  }

  Contender contenders_[2] = {
      {[](const RegisterState& registers) {
        tickwalk::SampleInfo info;
        tickwalk::GetStackSample(registers, frames, kMaxFrames, &info);
        return static_cast<int>(info.frames_count);
      }},
      {[](const RegisterState&) { return unw_backtrace(frames, kMaxFrames); }}};
  size_t tick_ = 0;
  tickwalk::Sampler sampler_{
      [this](const RegisterState& registers) { OnTick(registers); }};
} contest;

}  // namespace

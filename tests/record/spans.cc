// Serves requests, of which one in a hundred is slow. Prints how many there
// were. Usage: spans rare|lock|handed|flood|heap COUNT
#include <tickwalk/tickwalk.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

using namespace std::chrono_literals;

std::mutex index_mutex;

namespace {

[[gnu::always_inline]] inline void Compute(long steps) {
  for (long i = 0; i < steps; ++i) asm volatile("nop; nop; nop; nop");
}
// No two are alike, or the compiler might join them.
[[gnu::noinline]] void UsualWork() { Compute(500'000); }
[[gnu::noinline]] void RareWork() { Compute(50'000'000); }
[[gnu::noinline]] void OutsideWork() { Compute(500'001); }
[[gnu::noinline]] void BriefWork() { Compute(10'000); }
[[gnu::noinline]] void LookUp() { const std::lock_guard lock(index_mutex); }
[[gnu::noinline]] void RebuildIndex(std::atomic<bool>& has_lock) {
  const std::lock_guard lock(index_mutex);
  has_lock = true;
  std::this_thread::sleep_for(40ms);
}
[[gnu::noinline]] void Allocate(size_t bytes) {
  void* volatile block = std::malloc(bytes);
  std::free(block);
}

void Serve(const std::string& kind, long number) {
  const bool is_rare = number % 100 == 50;
  std::thread holder;
  if (std::atomic<bool> has_lock = false; kind == "lock" && is_rare) {
    holder = std::thread([&] { RebuildIndex(has_lock); });
    while (!has_lock) std::this_thread::yield();
  }
  {
    const tickwalk::ScopedLabel route("route",
                                      number % 2 == 0 ? "/even" : "/odd");
    const tickwalk::ScopedSpan span("request",
                                    "trace-" + std::to_string(number));
    UsualWork();
    const tickwalk::ScopedSpan inner("lookup");
    LookUp();
    if (kind != "lock" && is_rare) RareWork();
    if (kind == "heap") Allocate(is_rare ? 64 << 20 : 1 << 20);
  }
  OutsideWork();
  if (holder.joinable()) holder.join();
}

// It begins here, and ends on another thread.
void HandOver(long number) {
  tickwalk::Span span("request");
  std::thread([number, moved = std::move(span)]() mutable {
    {
      const tickwalk::ScopedSpan working(moved);
      if (number % 100 == 50) RareWork();
    }
    moved.End();
    OutsideWork();
  }).join();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string kind = argv[1];
  const long count = std::strtol(argv[2], nullptr, 10);
  for (long number = 0; number < count; ++number) {
    if (kind == "handed") {
      HandOver(number);
    } else if (kind == "flood") {
      const tickwalk::ScopedSpan span("request",
                                      number == 1234 ? "the-slow-one" : "");
      BriefWork();
      if (number == 1234) std::this_thread::sleep_for(300ms);
    } else {
      Serve(kind, number);
    }
  }
  std::printf("%ld\n", count);
}

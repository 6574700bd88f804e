// Wine keeps no cycle counts, so this host supplies them in the system's place:
// its main thread is always running. The samples must then follow those counts.
#include <intrin.h>
#include <tickwalk/tickwalk.h>
#include <windows.h>

#include <cstdio>

namespace {

const DWORD kMainThread = GetCurrentThreadId();
const ULONG64 kStart = __rdtsc();

// Half the real rate, which no other clock of the thread would give.
BOOL WINAPI CountCycles(HANDLE thread, PULONG64 cycles) {
  *cycles = GetThreadId(thread) == kMainThread ? (__rdtsc() - kStart) / 2 : 1;
  return TRUE;
}

}  // namespace

// Calls into a system library go through a pointer of this name.
extern "C" {
decltype(&CountCycles) __imp_QueryThreadCycleTime = CountCycles;
}

int main() {
  tickwalk::Profiler profiler;
  if (!profiler.Start().ok()) return 1;
  for (const ULONGLONG end = GetTickCount64() + 2000; GetTickCount64() < end;) {
  }
  const tickwalk::ProfileStats stats = profiler.Stop().stats();
  const double share = 1.0 * stats.sampled_time / stats.duration;
  std::printf("%u samples, for %.2f of the time\n",
              static_cast<unsigned>(stats.samples), share);
  return share > 0.4 && share < 0.6 ? 0 : 1;
}

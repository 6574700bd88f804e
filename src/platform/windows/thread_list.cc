#include "platform/thread_list.h"

#include "platform/windows/win32.h"
// After windows.h.
#include <intrin.h>
#include <tlhelp32.h>

#include <algorithm>

namespace tickwalk::internal {
namespace {

template <typename Query>
std::optional<Nanos> CpuTime(Query query, HANDLE handle) {
  FILETIME created;
  FILETIME exited;
  FILETIME kernel;
  FILETIME user;
  if (query(handle, &created, &exited, &kernel, &user) == 0)
    return std::nullopt;
  const auto nanos = [](FILETIME time) {
    return Nanos(100 *
                 (int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime));
  };
  return nanos(kernel) + nanos(user);
}

// A thread's own times move only every 16 ms, but its count of cycles is exact.
// That counts the time stamp counter, whose rate is constant and has to be
// measured. 0 where the system keeps no count, as under Wine.
double NanosPerCycle() {
  static const double length = [] {
    ULONG64 cycles = 0;
    if (QueryThreadCycleTime(GetCurrentThread(), &cycles) == 0 || cycles == 0)
      return 0.0;
    // The thread may lose its CPU between the two clocks, so keep the closest
    // pair.
    const auto read_both = [] {
      std::pair<TimePoint, uint64_t> best;
      uint64_t least = UINT64_MAX;
      for (int i = 0; i < 5; ++i) {
        const uint64_t before = __rdtsc();
        const TimePoint now = Clock::now();
        const uint64_t gap = __rdtsc() - before;
        if (gap < least) best = {now, before + gap / 2};
        least = std::min(least, gap);
      }
      return best;
    };
    const auto start = read_both();
    Sleep(2);
    const auto end = read_both();
    return static_cast<double>(Nanos(end.first - start.first).count()) /
           static_cast<double>(end.second - start.second);
  }();
  return length;
}

}  // namespace

Status ListThreads(std::vector<ThreadId>* threads) {
  HANDLE handle = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  if (handle == INVALID_HANDLE_VALUE) {
    return {StatusCode::kSystemError,
            "cannot list threads: " + std::system_category().message(
                                          static_cast<int>(GetLastError()))};
  }
  const UniqueHandle snapshot(handle);
  threads->clear();
  THREADENTRY32 entry = {};
  entry.dwSize = sizeof entry;
  for (BOOL more = Thread32First(handle, &entry); more != 0;
       more = Thread32Next(handle, &entry)) {
    if (entry.th32OwnerProcessID == GetCurrentProcessId())
      threads->push_back(entry.th32ThreadID);
  }
  return {};
}

uint64_t CurrentProcessId() noexcept { return GetCurrentProcessId(); }

bool ThreadExists(ThreadId thread) noexcept {
  return OpenOwnThread(thread, 0) != nullptr;
}

std::string ThreadName(ThreadId thread) {
  const auto query = FindSystemFunction<HRESULT WINAPI(HANDLE, PWSTR*)>(
      L"kernel32.dll", "GetThreadDescription");
  const UniqueHandle handle =
      OpenOwnThread(thread, THREAD_QUERY_LIMITED_INFORMATION);
  PWSTR text = nullptr;
  if (query == nullptr || !handle || FAILED(query(handle.get(), &text)))
    return {};
  const auto free = [](PWSTR owned) { LocalFree(owned); };
  return ToUtf8(std::unique_ptr<WCHAR, decltype(free)>(text, free).get());
}

std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept {
  const UniqueHandle handle = OpenOwnThread(thread, 0);
  if (!handle) return std::nullopt;
  const double cycle = NanosPerCycle();
  if (cycle == 0) return CpuTime(GetThreadTimes, handle.get());
  ULONG64 cycles = 0;
  if (QueryThreadCycleTime(handle.get(), &cycles) == 0) return std::nullopt;
  return Nanos(static_cast<int64_t>(static_cast<double>(cycles) * cycle));
}

Nanos ProcessCpuTime() noexcept {
  return CpuTime(GetProcessTimes, GetCurrentProcess()).value_or(Nanos());
}

ShortName CurrentThreadName() noexcept { return {}; }

// The sender asks only about a thread whose clock has just moved, so it was
// running a moment ago.
ThreadActivity QueryThreadActivity(ThreadId /*thread*/, int /*signal*/) {
  return {};
}

}  // namespace tickwalk::internal

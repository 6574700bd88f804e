#include "platform/thread_list.h"

#include "platform/windows/win32.h"
// After windows.h.
#include <tlhelp32.h>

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
  return handle ? CpuTime(GetThreadTimes, handle.get()) : std::nullopt;
}

Nanos ProcessCpuTime() noexcept {
  return CpuTime(GetProcessTimes, GetCurrentProcess()).value_or(Nanos());
}

// A thread's clock moves only at a timer interrupt that finds it running, so
// one whose clock has just moved was running a moment ago.
ThreadActivity QueryThreadActivity(ThreadId /*thread*/, int /*signal*/) {
  return {};
}

}  // namespace tickwalk::internal

// Samples, for ten seconds, a thread that is often holding the heap's lock, the
// loader's or the function table's. A hang shows as the test's time-out.
//
// Usage: windows_locks_host LIBRARY
#include <tickwalk/tickwalk.h>
#include <windows.h>

#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

tickwalk::TickSample tick;
unsigned whole = 0;
unsigned through_library = 0;
unsigned of_other_thread = 0;

void AllocateAndThrow(void* /*return_address*/) {
  for (size_t size = 1; size < 1'000'000; size *= 2) {
    try {
      throw std::runtime_error(std::string(size, 'x'));
    } catch (const std::runtime_error&) {
      HeapFree(GetProcessHeap(), 0, HeapAlloc(GetProcessHeap(), 0, size));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const tickwalk::ThreadId self = tickwalk::CurrentThreadId();
  tickwalk::Sampler sampler([self](const tickwalk::RegisterState& registers) {
    tick.Init(registers);
    whole += tick.end <= tickwalk::WalkEnd::kGuessed ? 1 : 0;
    through_library += tick.libraries.count > 0 ? 1 : 0;
    of_other_thread += tick.thread != self ? 1 : 0;
  });
  if (argc != 2 || !sampler.Start().ok()) return 2;
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (std::chrono::steady_clock::now() < end) {
    HMODULE library = LoadLibraryA(argv[1]);
    if (library == nullptr) return 3;
    reinterpret_cast<int (*)(void (*)(void*))>(reinterpret_cast<void*>(
        GetProcAddress(library, "CallBack")))(AllocateAndThrow);
    FreeLibrary(library);
  }
  sampler.Stop();
  const auto taken = static_cast<unsigned>(sampler.samples_taken());
  std::printf("%u ticks: %u whole, %u through the library\n", taken, whole,
              through_library);
  return taken > 300 && whole > taken / 2 && through_library > 0 &&
                 of_other_thread == 0
             ? 0
             : 1;
}

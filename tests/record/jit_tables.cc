// Spends 600 ms below x86-64 code that keeps no frame pointer, and that only a
// jitdump describes. Following that register would skip its caller, Middle.
#include <sys/mman.h>
#include <tickwalk/tickwalk.h>

#include <cstdlib>
#include <cstring>

#include "support/cpu_time.h"

using namespace tickwalk;
using Generated = void (*)(void (*)());

[[gnu::noinline]] void Inner() {
  test::RepeatFor(std::chrono::milliseconds(600), test::Compute);
  asm volatile("");
}

[[gnu::noinline]] void Middle(Generated generated) {
  generated(Inner);
  asm volatile("");
}

int main() {
  // This keeps the program's own copy of tickwalk from walking for the agent.
  unsetenv("TICKWALK_RECORDING");
  // sub rsp, 40; call rdi; add rsp, 40; ret
  constexpr uint8_t kCode[] = {0x48, 0x83, 0xec, 40, 0xff, 0xd7,
                               0x48, 0x83, 0xc4, 40, 0xc3};
  void* memory = mmap(nullptr, sizeof kCode, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return 1;
  std::memcpy(memory, kCode, sizeof kCode);
  EhFrameBuilder table;
  table.SetCfa(4, EhFrameBuilder::Register::kSp, 48);
  table.SetCfa(10, EhFrameBuilder::Register::kSp, 8);
  CodeDescription code;
  code.start = memory;
  code.size = sizeof kCode;
  code.name = "generated";
  code.eh_frame = table.Finish(sizeof kCode);
  if (!StartJitDump(".").ok() || !CodeCreated(code).ok()) return 1;
  Middle(reinterpret_cast<Generated>(memory));
  return StopPerfFiles().ok() ? 0 : 1;
}

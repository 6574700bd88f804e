#include "arch/aarch64/cpu.h"
#include "arch/arm/cpu.h"
#include "arch/code_scan.h"
#include "arch/ia32/cpu.h"
#include "arch/mips/cpu.h"
#include "arch/riscv64/cpu.h"
#include "arch/x64/cpu.h"
#include "fuzz.h"

namespace tickwalk::internal {
namespace {

constexpr uintptr_t kBase = 0x10000;

template <typename Cpu>
void Decode(MemoryView& code) {
  const uintptr_t middle = kBase + AlignDown(code.range().size() / 2, 4);
  for (const uintptr_t pc : {kBase, middle, middle | Cpu::kModeBits}) {
    ScanToReturn(Cpu::Step, code, pc, pc != kBase);
    SkipPadding(Cpu::Step, code, pc);
    SoonLeavesElsewhere(Cpu::Step, code, pc);
    RunsStraightTo(Cpu::Step, code, kBase, pc);
    Cpu::FollowsCall(code, pc);
    if (const uintptr_t start = Cpu::FindPrologue(code, pc))
      ScanPrologue(Cpu::Step, code, start, pc);
  }
}

}  // namespace

void Fuzz(std::string_view bytes) {
  MemoryView code({kBase, kBase + bytes.size()}, bytes.data());
  Decode<x64::Cpu>(code);
  Decode<ia32::Cpu>(code);
  Decode<aarch64::Cpu>(code);
  Decode<arm::Cpu>(code);
  Decode<mips::Cpu>(code);
  Decode<riscv64::Cpu>(code);
}

}  // namespace tickwalk::internal

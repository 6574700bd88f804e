#include "jit.h"

#include <xbyak/xbyak.h>

namespace tiny_vm {
namespace {

using namespace Xbyak::util;

// The value is in rdi before and after.
void Emit(Xbyak::CodeGenerator& code, const Instruction& instruction,
          JitLinkage linkage) {
  if (instruction.op == Op::kMix) {
    Xbyak::Label loop;
    code.mov(ecx, instruction.operand);
    code.L(loop);
    code.lea(rdi, ptr[rdi + rdi * 2 + 1]);
    code.dec(ecx);
    code.jnz(loop);
    return;
  }
  code.mov(esi, static_cast<uint32_t>(instruction.op));
  code.mov(edx, instruction.operand);
  code.mov(rcx, reinterpret_cast<uintptr_t>(linkage.vm));
  code.lea(r8, ptr[rsp - 8]);  // Where the call will put its return address.
  code.mov(r9, rbp);
  code.mov(rax, reinterpret_cast<uintptr_t>(linkage.call_helper));
  code.call(rax);
  code.mov(rdi, rax);
}

}  // namespace

void Compile(const std::vector<Instruction>& bytecode, Tier tier,
             JitLinkage linkage, uint8_t* slot,
             tickwalk::CodeDescription* description) {
  constexpr uint32_t kFrameSize = 24;
  constexpr auto kSp = tickwalk::EhFrameBuilder::Register::kSp;
  const bool is_frameless = tier == Tier::kFrameless;
  Xbyak::CodeGenerator code(kCodeSlotSize / 2, slot);
  tickwalk::EhFrameBuilder unwind;
  if (is_frameless) {
    code.sub(rsp, kFrameSize);
    unwind.SetCfa(code.getSize(), kSp, kFrameSize + 8);
  } else {
    code.push(rbp);
    code.mov(rbp, rsp);
  }
  for (const Instruction& instruction : bytecode) {
    description->positions.push_back(
        {static_cast<uint32_t>(code.getSize()), instruction.line});
    Emit(code, instruction, linkage);
  }
  code.mov(rax, rdi);
  if (is_frameless) {
    code.add(rsp, kFrameSize);
    unwind.SetCfa(code.getSize(), kSp, 8);
  } else {
    code.pop(rbp);
  }
  code.ret();

  description->start = slot;
  description->size = code.getSize();
  // Code with a frame pointer needs no unwind data.
  if (is_frameless) description->eh_frame = unwind.Finish(code.getSize());
}

}  // namespace tiny_vm

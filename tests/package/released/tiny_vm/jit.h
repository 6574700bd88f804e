#ifndef TICKWALK_EXAMPLES_TINY_VM_JIT_H_
#define TICKWALK_EXAMPLES_TINY_VM_JIT_H_

#include "vm.h"

namespace tiny_vm {

// perf maps a function's unwind data just after it, so each has room to spare.
inline constexpr size_t kCodeSlotSize = 1024;

struct JitLinkage {
  void* vm;
  void* call_helper;  // Vm::FromGeneratedCode
};

// Writes position-independent x86-64 code into `slot`, and describes it.
void Compile(const std::vector<Instruction>& bytecode, Tier tier,
             JitLinkage linkage, uint8_t* slot,
             tickwalk::CodeDescription* description);

}  // namespace tiny_vm

#endif  // TICKWALK_EXAMPLES_TINY_VM_JIT_H_

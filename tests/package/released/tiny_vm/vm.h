// A small virtual machine with all that makes one hard to profile: an
// interpreter, a JIT, a collector that moves code, and native callbacks that
// call back into the guest. A guest function maps one number to another.
#ifndef TICKWALK_EXAMPLES_TINY_VM_VM_H_
#define TICKWALK_EXAMPLES_TINY_VM_VM_H_

#include <tickwalk/tickwalk.h>

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace tiny_vm {

enum class Op : uint32_t {
  kMix,     // value = value * 3 + 1, `operand` times. Not 0.
  kCall,    // value = guest function `operand` (value)
  kNative,  // value = native function `operand` (value)
};

struct Instruction {
  Op op;
  uint32_t operand;
  uint32_t line;
};

enum class Tier { kInterpreted, kWithFramePointer, kFrameless };

class Vm {
 public:
  using Native = uint64_t (*)(Vm&, uint64_t);

  Vm();
  ~Vm();
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;

  // Each returns the function's number.
  uint32_t Define(const std::string& name, Tier tier,
                  std::vector<Instruction> bytecode);
  uint32_t DefineNative(Native function);

  uint64_t Run(uint32_t function, uint64_t value);
  // Moves all generated code, even while it is on the stack.
  void Collect();

 private:
  struct Function {
    std::vector<Instruction> bytecode;
    uint8_t* code = nullptr;
  };

  uint64_t Call(uint32_t function, uint64_t value);
  uint64_t Interpret(const Function& function, uint64_t value);
  uint64_t CallNative(Native native, uint64_t value);
  static uint64_t FromGeneratedCode(uint64_t value, Op op, uint32_t operand,
                                    Vm* vm, void** return_slot, void* fp);

  std::deque<Function> functions_;
  std::vector<Native> natives_;
  std::vector<void**>
      return_slots_;  // One for each generated frame on the stack.
  uint8_t* memory_;   // Two spaces, of which one is in use.
  uint8_t* space_;
};

}  // namespace tiny_vm

#endif  // TICKWALK_EXAMPLES_TINY_VM_VM_H_

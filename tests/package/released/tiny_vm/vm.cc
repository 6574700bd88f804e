#include "vm.h"

#include <sys/mman.h>

#include <cstring>
#include <stdexcept>
#include <utility>

#include "jit.h"

namespace tiny_vm {
namespace {

constexpr size_t kMaxFunctions = 64;
constexpr size_t kSpaceSize = kMaxFunctions * kCodeSlotSize;

void Require(const tickwalk::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

}  // namespace

Vm::Vm()
    : memory_(static_cast<uint8_t*>(mmap(nullptr, 2 * kSpaceSize,
                                         PROT_READ | PROT_WRITE | PROT_EXEC,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      space_(memory_) {
  if (memory_ == MAP_FAILED)
    throw std::runtime_error("cannot map memory for code");
  return_slots_.reserve(64);
}

Vm::~Vm() {
  for (const Function& function : functions_) {
    static_cast<void>(tickwalk::CodeDeleted(
        function.code != nullptr ? static_cast<const void*>(function.code)
                                 : function.bytecode.data()));
  }
  munmap(memory_, 2 * kSpaceSize);
}

uint32_t Vm::Define(const std::string& name, Tier tier,
                    std::vector<Instruction> bytecode) {
  const tickwalk::VmStateScope state(tickwalk::VmState::kCompiler);
  const auto number = static_cast<uint32_t>(functions_.size());
  if (number == kMaxFunctions) throw std::runtime_error("too many functions");
  Function& function = functions_.emplace_back(Function{std::move(bytecode)});

  tickwalk::CodeDescription code;
  code.name = name;
  code.file = "program.tiny";
  if (tier == Tier::kInterpreted) {
    code.kind = tickwalk::CodeKind::kBytecode;
    code.start = function.bytecode.data();
    for (const Instruction& instruction : function.bytecode) {
      code.positions.push_back(
          {static_cast<uint32_t>(code.size), instruction.line});
      code.size += sizeof instruction;
    }
  } else {
    function.code = space_ + number * kCodeSlotSize;
    Compile(function.bytecode, tier,
            {this, reinterpret_cast<void*>(&FromGeneratedCode)}, function.code,
            &code);
  }
  Require(tickwalk::CodeCreated(std::move(code)));
  return number;
}

uint32_t Vm::DefineNative(Native function) {
  natives_.push_back(function);
  return static_cast<uint32_t>(natives_.size() - 1);
}

uint64_t Vm::Run(uint32_t function, uint64_t value) {
  const tickwalk::EntryScope entry;
  return Call(function, value);
}

uint64_t Vm::Call(uint32_t function, uint64_t value) {
  const Function& callee = functions_[function];
  return callee.code != nullptr
             ? reinterpret_cast<uint64_t (*)(uint64_t)>(callee.code)(value)
             : Interpret(callee, value);
}

[[gnu::noinline]] uint64_t Vm::Interpret(const Function& function,
                                         uint64_t value) {
  tickwalk::InterpretedFrameScope frame(function.bytecode.data());
  for (size_t i = 0; i < function.bytecode.size(); ++i) {
    frame.set_offset(i * sizeof(Instruction));
    const Instruction& instruction = function.bytecode[i];
    if (instruction.op == Op::kMix) {
      for (uint32_t round = 0; round < instruction.operand; ++round)
        value = value * 3 + 1;
    } else if (instruction.op == Op::kCall) {
      value = Call(instruction.operand, value);
    } else {
      const tickwalk::ExitScope exit(
          reinterpret_cast<void*>(natives_[instruction.operand]));
      value = CallNative(natives_[instruction.operand], value);
    }
  }
  return value;
}

uint64_t Vm::CallNative(Native native, uint64_t value) {
  const tickwalk::ExternalCallbackScope callback(
      reinterpret_cast<void*>(native));
  return native(*this, value);
}

// Every call that generated code makes comes through here.
uint64_t Vm::FromGeneratedCode(uint64_t value, Op op, uint32_t operand, Vm* vm,
                               void** return_slot, void* fp) {
  vm->return_slots_.push_back(return_slot);
  if (op == Op::kCall) {
    value = vm->Call(operand, value);
  } else {
    const Native native = vm->natives_[operand];
    const tickwalk::ExitScope exit(reinterpret_cast<void*>(native), return_slot,
                                   return_slot + 1, fp);
    value = vm->CallNative(native, value);
  }
  vm->return_slots_.pop_back();
  return value;
}

void Vm::Collect() {
  const tickwalk::VmStateScope state(tickwalk::VmState::kGc);
  uint8_t* from =
      std::exchange(space_, space_ == memory_ ? memory_ + kSpaceSize : memory_);
  const ptrdiff_t distance = space_ - from;
  for (Function& function : functions_) {
    if (function.code == nullptr) continue;
    std::memcpy(function.code + distance, function.code, kCodeSlotSize);
    Require(tickwalk::CodeMoved(function.code, function.code + distance));
    function.code += distance;
  }
  for (void** slot : return_slots_) {
    void** place = tickwalk::ResolveReturnAddressSlot(slot);
    *place = static_cast<uint8_t*>(*place) + distance;
  }
  constexpr int kTrap = 0xcc;
  std::memset(from, kTrap, kSpaceSize);
}

}  // namespace tiny_vm

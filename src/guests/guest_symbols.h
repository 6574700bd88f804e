#ifndef TICKWALK_GUESTS_GUEST_SYMBOLS_H_
#define TICKWALK_GUESTS_GUEST_SYMBOLS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/address.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {

// Where a runtime is looked for. Not signal-safe.
class GuestSymbols {
 public:
  // The address of an exported function or variable, or 0.
  virtual uintptr_t Find(const char* name) = 0;
  // The code of the module that has this function.
  virtual AddressRange CodeAround(uintptr_t function) = 0;
  // The longest part of that code for which there is no unwind table.
  virtual AddressRange UncoveredCodeAround(uintptr_t /*function*/) {
    return {};
  }
  // As the unwind table has it, or empty.
  virtual AddressRange FunctionAround(uintptr_t /*address*/) { return {}; }
  // The functions of its own module that it calls or jumps to.
  virtual std::vector<AddressRange> CalleesOf(AddressRange /*function*/) {
    return {};
  }

  AddressRange FindFunction(const char* name) {
    return FunctionAround(Find(name));
  }
  // An interpreter's loop is seldom exported, but it is by far the largest
  // function near its entry.
  struct Call {
    AddressRange caller;
    AddressRange callee;
  };
  Call FindLargestCallee(AddressRange entry, int max_depth);
  // The runtime's marking symbol, or 0 if it is not among the symbols.
  uintptr_t FindRuntime(size_t number);

 protected:
  ~GuestSymbols() = default;
};

// Answers the questions about code from a process's modules.
class TICKWALK_CORE_PRIVATE ModuleSymbols : public GuestSymbols {
 public:
  AddressRange CodeAround(uintptr_t function) final;
  AddressRange UncoveredCodeAround(uintptr_t function) final;
  AddressRange FunctionAround(uintptr_t address) final;
  std::vector<AddressRange> CalleesOf(AddressRange function) final;

 protected:
  ~ModuleSymbols() = default;
  // Null if there is none. It lasts until the next call.
  virtual const IndexedModule* ModuleAround(uintptr_t address) = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_GUEST_SYMBOLS_H_

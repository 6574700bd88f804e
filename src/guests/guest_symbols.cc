#include "guests/guest_symbols.h"

#include <algorithm>
#include <utility>

#include "arch/code_scan.h"
#include "arch/native.h"
#include "guests/runtimes.h"

namespace tickwalk::internal {

uintptr_t GuestSymbols::FindRuntime(size_t number) {
  const char* symbol = RuntimeAt(number).symbol;
  return symbol != nullptr ? Find(symbol) : 0;
}

GuestSymbols::Call GuestSymbols::FindLargestCallee(AddressRange entry,
                                                   int max_depth) {
  Call largest;
  std::vector<AddressRange> met = {entry};
  for (size_t next = 0; max_depth > 0; --max_depth) {
    for (const size_t end = met.size(); next < end; ++next) {
      for (const AddressRange callee : CalleesOf(met[next])) {
        if (std::ranges::count(met, callee.begin, &AddressRange::begin) != 0)
          continue;
        if (callee.size() > largest.callee.size())
          largest = {met[next], callee};
        met.push_back(callee);
      }
    }
  }
  return largest;
}

AddressRange ModuleSymbols::CodeAround(uintptr_t function) {
  const IndexedModule* module = ModuleAround(function);
  return module != nullptr ? module->code : AddressRange();
}

AddressRange ModuleSymbols::UncoveredCodeAround(uintptr_t function) {
  const IndexedModule* module = ModuleAround(function);
  return module != nullptr ? module->LongestUncoveredCode() : AddressRange();
}

AddressRange ModuleSymbols::FunctionAround(uintptr_t address) {
  const IndexedModule* module = ModuleAround(address);
  return module != nullptr ? module->FindFunction(address) : AddressRange();
}

std::vector<AddressRange> ModuleSymbols::CalleesOf(AddressRange function) {
  std::vector<AddressRange> callees;
  const IndexedModule* module = ModuleAround(function.begin);
  if (module == nullptr) return callees;
  MemoryView code = module->CodeView(function.begin);
  for (uintptr_t pc = function.begin; function.Contains(pc);) {
    FrameTracker unused;
    const Flow flow = Cpu::Step(code, pc, unused);
    pc = std::max(flow.next, pc + 1);
    if ((flow.kind != Flow::Kind::kCall && flow.kind != Flow::Kind::kJump) ||
        function.Contains(flow.target))
      continue;
    // A stub for another module's function lies in the middle of its table's
    // entry.
    if (const AddressRange callee = module->FindFunction(flow.target);
        !callee.empty() && callee.begin == flow.target)
      callees.push_back(callee);
  }
  return callees;
}

}  // namespace tickwalk::internal

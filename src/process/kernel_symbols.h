#ifndef TICKWALK_PROCESS_KERNEL_SYMBOLS_H_
#define TICKWALK_PROCESS_KERNEL_SYMBOLS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/address_map.h"

namespace tickwalk::internal {

// The running kernel's functions. Their names end in `_[k]`, as in other
// tools' flame graphs.
class KernelSymbols {
 public:
  // False if the kernel hides their addresses from this user.
  bool Read();
  bool Parse(std::string kallsyms);
  // Null for an address that is not the kernel's. Valid until the next call.
  const AddressMap::Entry* Find(uintptr_t address);

 private:
  struct Symbol {
    uintptr_t address;
    std::string_view name;
  };

  std::string text_;
  std::vector<Symbol> symbols_;  // By address.
  AddressMap::Entry found_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_KERNEL_SYMBOLS_H_

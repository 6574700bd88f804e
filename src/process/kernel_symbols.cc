#include "process/kernel_symbols.h"

#include <algorithm>

#include "platform/linux/proc_file.h"
#include "process/proc_files.h"

namespace tickwalk::internal {

bool KernelSymbols::Read() {
  return Parse(ProcFile("/proc/kallsyms").ReadAll());
}

bool KernelSymbols::Parse(std::string kallsyms) {
  text_ = std::move(kallsyms);
  symbols_.clear();
  for (std::string_view rest = text_; !rest.empty();) {
    // "address type name\t[module]"
    std::string_view line = TakeUpTo(rest, '\n');
    const auto address = ToNumber<uintptr_t>(TakeUpTo(line), 16);
    const std::string_view type = TakeUpTo(line);
    if (address != 0 && !line.empty() &&
        (type == "t" || type == "T" || type == "w" || type == "W"))
      symbols_.push_back({address, TakeUpTo(line, '\t')});
  }
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
  return !symbols_.empty();
}

const AddressMap::Entry* KernelSymbols::Find(uintptr_t address) {
  const auto after =
      std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  // The table has no sizes, and leaves out some code that the kernel generates.
  constexpr uintptr_t kMaxFunctionSize = 1 << 17;
  if (after == symbols_.begin() ||
      address - after[-1].address > kMaxFunctionSize)
    return nullptr;
  auto code = std::make_shared<CodeDescription>();
  code->name = std::string(after[-1].name) + "_[k]";
  found_ = {.range = {address, address + 1},
            .code = std::move(code),
            .is_native = true};
  return &found_;
}

}  // namespace tickwalk::internal

#include "process/kernel_symbols.h"

#include <algorithm>
#include <charconv>

#include "platform/linux/proc_file.h"

namespace tickwalk::internal {

bool KernelSymbols::Read() {
  return Parse(ProcFile("/proc/kallsyms").ReadAll());
}

bool KernelSymbols::Parse(std::string kallsyms) {
  text_ = std::move(kallsyms);
  symbols_.clear();
  for (std::string_view rest = text_; !rest.empty();) {
    // "address type name\t[module]"
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    uintptr_t address = 0;
    line.remove_prefix(static_cast<size_t>(
        std::from_chars(line.data(), line.data() + line.size(), address, 16)
            .ptr -
        line.data()));
    if (address != 0 && line.size() > 3 &&
        std::string_view("tTwW").find(line[1]) != std::string_view::npos)
      symbols_.push_back({address, line.substr(3, line.find('\t', 3) - 3)});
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

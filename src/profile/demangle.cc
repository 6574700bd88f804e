#include "profile/demangle.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace tickwalk::internal {

std::string Demangle(std::string symbol) {
  for (const char* suffix : {"@", ".cold", ".isra.", ".part.", ".constprop.",
                             ".lto_priv.", ".llvm."}) {
    symbol.resize(std::min(symbol.size(), symbol.find(suffix, 1)));
  }
  // Without the prefix a C function named `i` would become `int`.
  if (!symbol.starts_with("_Z")) return symbol;
  const auto free = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
  return text ? text.get() : symbol;
}

}  // namespace tickwalk::internal

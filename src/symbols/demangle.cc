#include "symbols/demangle.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

#include "symbols/long_names.h"
#include "symbols/rust_names.h"

namespace tickwalk::internal {
namespace {

std::optional<std::string> DemangleItanium(const std::string& symbol) {
  // GCC's runtime refuses longer symbols, since it takes stack in proportion.
  constexpr size_t kRuntimesLimit = 1024;
  if (symbol.size() > kRuntimesLimit) return DemangleLongSymbol(symbol);
  constexpr int kNoMemory = -1;
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, &status),
      std::free);
  if (status == kNoMemory) throw std::bad_alloc();
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

}  // namespace

std::string Demangle(std::string symbol) {
  if (symbol.size() > kMaxMangledSize) return symbol;
  // Rust comes first: its older encoding is valid C++, and holds dots.
  if (std::optional<std::string> rust = DemangleRust(symbol))
    return *std::move(rust);
  for (const char* suffix : {"@", ".cold", ".isra.", ".part.", ".constprop.",
                             ".lto_priv.", ".llvm."}) {
    symbol.resize(std::min(symbol.size(), symbol.find(suffix, 1)));
  }
  // Without the prefix a C function named `i` would become `int`.
  return symbol.starts_with("_Z") ? DemangleItanium(symbol).value_or(symbol)
                                  : symbol;
}

}  // namespace tickwalk::internal

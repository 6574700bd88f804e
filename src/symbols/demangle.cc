#include "symbols/demangle.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <optional>

// Else libiberty declares basename, and clashes with the C library.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace tickwalk::internal {
namespace {

// Reads both of Rust's encodings, and leaves the hashes out.
std::optional<std::string> DemangleRust(const std::string& symbol) {
  struct Result {
    std::string text;
    bool is_whole = true;
  } result;
  // This form of the call never ends the process for lack of memory.
  const int is_rust = rust_demangle_callback(
      symbol.c_str(), DMGL_PARAMS,
      [](const char* piece, size_t size, void* data) {
        Result& out = *static_cast<Result*>(data);
        try {
          out.text.append(piece, size);
        } catch (const std::bad_alloc&) {  // It must not pass through C code.
          out.is_whole = false;
        }
      },
      &result);
  if (!result.is_whole) throw std::bad_alloc();
  return is_rust != 0 ? std::optional(std::move(result.text)) : std::nullopt;
}

}  // namespace

std::string Demangle(std::string symbol) {
  // Rust comes first: its older encoding is valid C++, and holds dots.
  if (IsMangled(symbol)) {
    if (std::optional<std::string> rust = DemangleRust(symbol))
      return *std::move(rust);
  }
  for (const char* suffix : {"@", ".cold", ".isra.", ".part.", ".constprop.",
                             ".lto_priv.", ".llvm."}) {
    symbol.resize(std::min(symbol.size(), symbol.find(suffix, 1)));
  }
  // Without the prefix a C function named `i` would become `int`.
  if (!symbol.starts_with("_Z")) return symbol;
  constexpr int kNoMemory = -1;
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, &status),
      std::free);
  if (status == kNoMemory) throw std::bad_alloc();
  return text ? text.get() : symbol;
}

}  // namespace tickwalk::internal

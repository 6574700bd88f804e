#include "symbols/demangle.h"

#include <cxxabi.h>

#include <algorithm>
#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <optional>

#include "platform/posix/large_stack.h"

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

// The C++ runtime refuses symbols over 1,024 bytes, since its demangler takes
// stack in proportion. This runs the same algorithm on a thread with enough.
std::optional<std::string> DemangleLong(const std::string& symbol) {
  constexpr size_t kStackPerLetter = 512;
  struct Job {
    const char* symbol;
    std::unique_ptr<char[]> text{new char[kMaxDemangledSize]};
    size_t size = 0;
    bool is_done = false;
    std::jmp_buf too_long = {};
  } job = {symbol.c_str()};
  // Each back reference can double the text, so it has to be cut off. The
  // demangler holds nothing that the jump could leak.
  static constexpr auto kAppend =
      +[](const char* piece, size_t size, void* data) {
        Job& own = *static_cast<Job*>(data);
        if (size > kMaxDemangledSize - own.size) std::longjmp(own.too_long, 1);
        std::memcpy(&own.text[own.size], piece, size);
        own.size += size;
      };
  RunWithStack((1 << 20) + kStackPerLetter * symbol.size(),
               [](void* data) -> void* {
                 Job& own = *static_cast<Job*>(data);
                 if (setjmp(own.too_long) == 0) {
                   own.is_done =
                       cplus_demangle_v3_callback(
                           own.symbol, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT,
                           kAppend, data) != 0;
                 }
                 return nullptr;
               },
               &job);
  if (!job.is_done) return std::nullopt;
  return std::string(job.text.get(), job.size);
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
  constexpr size_t kRuntimesLimit = 1024;
  if (symbol.size() > kMaxMangledSize) return symbol;
  if (symbol.size() > kRuntimesLimit)
    return DemangleLong(symbol).value_or(symbol);
  constexpr int kNoMemory = -1;
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, &status),
      std::free);
  if (status == kNoMemory) throw std::bad_alloc();
  return text ? text.get() : symbol;
}

}  // namespace tickwalk::internal

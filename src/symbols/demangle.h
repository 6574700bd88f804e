#ifndef TICKWALK_SYMBOLS_DEMANGLE_H_
#define TICKWALK_SYMBOLS_DEMANGLE_H_

#include <string>
#include <string_view>

namespace tickwalk::internal {

// A symbol past either limit stays mangled.
inline constexpr size_t kMaxMangledSize = 64 << 10;
inline constexpr size_t kMaxDemangledSize = 1 << 20;

// Whether the symbol is in C++'s or Rust's encoding.
inline bool IsMangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

// A symbol as its source spells it, without the version or the suffix of a
// compiler's copy (`.cold`, `.isra.0`), so that all parts of a function merge.
std::string Demangle(std::string symbol);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_DEMANGLE_H_

#ifndef TICKWALK_SYMBOLS_RUST_NAMES_H_
#define TICKWALK_SYMBOLS_RUST_NAMES_H_

#include <optional>
#include <string>
#include <string_view>

namespace tickwalk::internal {

// Reads both of Rust's encodings, and leaves the hashes out. Unset if the
// symbol is in neither, or its text would be over kMaxDemangledSize.
std::optional<std::string> DemangleRust(std::string_view symbol);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_RUST_NAMES_H_

// Unpacks the compressed parts of ELF files. Each function throws
// std::bad_alloc when memory runs out, and fails if the data is damaged.
#ifndef TICKWALK_SYMBOLS_ELF_DECOMPRESS_H_
#define TICKWALK_SYMBOLS_ELF_DECOMPRESS_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tickwalk::internal {

// These two fill all of `out`, whose size the file has stated.
bool UnpackZlib(std::string_view packed, std::span<char> out);
bool UnpackZstd(std::string_view packed, std::span<char> out);

std::optional<std::string> UnpackXz(std::string_view packed);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_DECOMPRESS_H_

#include "symbols/elf/decompress.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <new>

namespace tickwalk::internal {

bool UnpackZlib(std::string_view packed, std::span<char> out) {
  uLongf size = out.size();
  const int result =
      uncompress(reinterpret_cast<Bytef*>(out.data()), &size,
                 reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  return result == Z_OK && size == out.size();
}

bool UnpackZstd(std::string_view packed, std::span<char> out) {
  const size_t result =
      ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size());
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
    throw std::bad_alloc();
  return result == out.size();
}

std::optional<std::string> UnpackXz(std::string_view packed) {
  constexpr size_t kMaxSize = size_t{1} << 30;
  // The size is not known in advance, so try again with more room.
  for (size_t room = 16 * packed.size() + 4096; room <= kMaxSize; room *= 4) {
    std::string out(room, '\0');
    uint64_t memory_limit = kMaxSize;
    size_t read = 0;
    size_t written = 0;
    const lzma_ret result = lzma_stream_buffer_decode(
        &memory_limit, 0, nullptr,
        reinterpret_cast<const uint8_t*>(packed.data()), &read, packed.size(),
        reinterpret_cast<uint8_t*>(out.data()), &written, room);
    if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (result == LZMA_OK) return out.substr(0, written);
    if (result != LZMA_BUF_ERROR) break;
  }
  return std::nullopt;
}

}  // namespace tickwalk::internal

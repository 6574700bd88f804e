#include "symbols/elf/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <memory>
#include <new>

namespace tickwalk::internal {

bool UnpackZlib(std::string_view packed, std::span<char> out) {
  const std::unique_ptr<libdeflate_decompressor,
                        decltype(&libdeflate_free_decompressor)>
      unpacker(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!unpacker) throw std::bad_alloc();
  return libdeflate_zlib_decompress(unpacker.get(), packed.data(),
                                    packed.size(), out.data(), out.size(),
                                    nullptr) == LIBDEFLATE_SUCCESS;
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

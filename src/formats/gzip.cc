#include "formats/gzip.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>

#include <memory>
#include <new>

namespace tickwalk::internal {
namespace {

constexpr int kGzipWindow = 16 + MAX_WBITS;

// Runs `step` until it gives something other than Z_OK, or `out` passes
// `limit`.
template <typename Step>
int Pump(z_stream& stream, std::string_view in, size_t limit, std::string* out,
         Step step) {
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  std::string piece(1 << 16, '\0');
  int result = Z_OK;
  while (result == Z_OK && out->size() <= limit) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = static_cast<uInt>(piece.size());
    result = step();
    out->append(piece, 0, piece.size() - stream.avail_out);
  }
  return result;
}

}  // namespace

std::string Gzip(std::string_view bytes) {
  z_stream stream = {};
  if (bytes.size() > UINT32_MAX ||
      deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream,
                                                               deflateEnd);
  std::string out;
  Pump(stream, bytes, SIZE_MAX, &out,
       [&] { return deflate(&stream, Z_FINISH); });
  return out;
}

Status Gunzip(std::string_view bytes, size_t limit, std::string* out) {
  z_stream stream = {};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream,
                                                               inflateEnd);
  const int result = Pump(stream, bytes, limit, out, [&] {
    const int step = inflate(&stream, Z_NO_FLUSH);
    return step == Z_STREAM_END && stream.avail_in > 0
               ? inflateReset(&stream)
               : step;  // Another member follows.
  });
  if (out->size() > limit)
    return {StatusCode::kInvalidArgument,
            fmt::format("it unpacks to more than the limit of {} MiB",
                        limit >> 20)};
  if (result == Z_STREAM_END) return {};
  return {StatusCode::kInvalidArgument,
          fmt::format("its gzip data is {} at offset {}",
                      result == Z_BUF_ERROR ? "cut short" : "damaged",
                      bytes.size() - stream.avail_in)};
}

}  // namespace tickwalk::internal

#include "formats/gzip.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>

#include <memory>
#include <new>

namespace tickwalk::internal {
namespace {

constexpr int kGzipWindow = 16 + MAX_WBITS;

// Runs `step` and hands its output to `take`, until the step gives something
// other than Z_OK or the output passes `limit`.
template <typename Step, typename Take>
int Pump(z_stream& stream, std::string_view in, size_t limit, Step step,
         const Take& take) {
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  std::string piece(1 << 16, '\0');
  int result = Z_OK;
  for (size_t size = 0; result == Z_OK && size <= limit;
       size += piece.size() - stream.avail_out) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = static_cast<uInt>(piece.size());
    result = step();
    take(std::string_view(piece).substr(0, piece.size() - stream.avail_out));
  }
  return result;
}

template <typename Take>
Status Inflate(std::string_view bytes, size_t limit, Take take) {
  z_stream stream = {};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream,
                                                               inflateEnd);
  const auto step = [&] {
    const int result = inflate(&stream, Z_NO_FLUSH);
    // A file may hold several members, one after another.
    return result == Z_STREAM_END && stream.avail_in > 0 ? inflateReset(&stream)
                                                         : result;
  };
  const int result = Pump(stream, bytes, limit, step, take);
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result == Z_STREAM_END || result == Z_OK) return {};
  return {StatusCode::kInvalidArgument,
          fmt::format("its gzip data is {} at offset {}",
                      result == Z_BUF_ERROR ? "cut short" : "damaged",
                      bytes.size() - stream.avail_in)};
}

}  // namespace

GzipWriter::GzipWriter(const ByteSink& sink)
    : sink_(sink), stream_(std::make_unique<z_stream>()) {
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
}

GzipWriter::~GzipWriter() { deflateEnd(stream_.get()); }

// zlib is slowest on bytes that hardly pack. After such a piece the next few
// are stored as they are, which makes them at most a half larger.
void GzipWriter::Write(std::string_view piece) {
  constexpr int kPiecesToStore = 15;
  z_stream& stream = *stream_;
  const uLong before = stream.total_out;
  Pump(
      stream, piece, SIZE_MAX, [&] { return deflate(&stream, Z_BLOCK); },
      sink_);
  const bool packs_badly = 3 * (stream.total_out - before) > 2 * piece.size();
  pieces_to_store_ = pieces_to_store_ > 0 ? pieces_to_store_ - 1
                     : packs_badly        ? kPiecesToStore
                                          : 0;
  const int level = pieces_to_store_ > 0 ? Z_NO_COMPRESSION : Z_BEST_SPEED;
  // A change of level may write, so it too needs room for output.
  const auto set_level = [&] {
    deflateParams(&stream, level, Z_DEFAULT_STRATEGY);
    return Z_STREAM_END;
  };
  Pump(stream, {}, SIZE_MAX, set_level, sink_);
}

void GzipWriter::Finish(std::string_view last_piece) {
  if (last_piece.size() > UINT32_MAX) throw std::bad_alloc();
  Pump(
      *stream_, last_piece, SIZE_MAX,
      [this] { return deflate(stream_.get(), Z_FINISH); }, sink_);
}

Status Gunzip(std::string_view bytes, size_t limit, std::string* out) {
  return Inflate(bytes, limit,
                 [out](std::string_view piece) { *out += piece; });
}

size_t GunzippedSize(std::string_view bytes, size_t limit) {
  size_t size = 0;
  // Damaged data is reported by the Gunzip that follows.
  static_cast<void>(Inflate(
      bytes, limit, [&](std::string_view piece) { size += piece.size(); }));
  return size;
}

}  // namespace tickwalk::internal

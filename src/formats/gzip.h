#ifndef TICKWALK_FORMATS_GZIP_H_
#define TICKWALK_FORMATS_GZIP_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/byte_sink.h"
#include "tickwalk/status.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace tickwalk::internal {

inline bool IsGzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}
// Packs one gzip file into a sink, which outlives it.
class GzipWriter {
 public:
  explicit GzipWriter(const ByteSink& sink);
  ~GzipWriter();
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;

  void Write(std::string_view piece);
  void Finish(std::string_view last_piece);

 private:
  const ByteSink& sink_;
  const std::unique_ptr<z_stream_s> stream_;
  int pieces_to_store_ = 0;
};

// Stops soon after `limit` bytes: the caller can tell that by the size.
Status Gunzip(std::string_view bytes, size_t limit, std::string* out);
// The size that Gunzip would give, found without storing anything.
size_t GunzippedSize(std::string_view bytes, size_t limit);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_GZIP_H_

#ifndef TICKWALK_FORMATS_GZIP_H_
#define TICKWALK_FORMATS_GZIP_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "tickwalk/status.h"

namespace tickwalk::internal {

inline bool IsGzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}
std::string Gzip(std::string_view bytes);
// Stops soon after `limit` bytes: the caller can tell that by the size.
Status Gunzip(std::string_view bytes, size_t limit, std::string* out);
// The size that Gunzip would give, found without storing anything.
size_t GunzippedSize(std::string_view bytes, size_t limit);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_GZIP_H_

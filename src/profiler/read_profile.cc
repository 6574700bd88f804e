#include "profiler/read_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "base/guarded_call.h"
#include "formats/folded.h"
#include "formats/gzip.h"
#include "formats/named_stacks.h"
#include "formats/pprof.h"
#include "formats/profile_assembler.h"

namespace tickwalk::internal {
namespace {

Status ReadBytes(const std::filesystem::path& path, std::string* bytes) {
  Status too_large = Refusal(fmt::format(
      "it is larger than the limit of {} MiB", kMaxInputSize >> 20));
  std::error_code no_size;  // As for a pipe.
  if (const uintmax_t size = std::filesystem::file_size(path, no_size);
      !no_size && size > kMaxInputSize)
    return too_large;
  std::ifstream file(path, std::ios::binary);
  std::string piece(1 << 16, '\0');
  while (file && bytes->size() <= kMaxInputSize) {
    file.read(piece.data(), static_cast<std::streamsize>(piece.size()));
    bytes->append(piece, 0, static_cast<size_t>(file.gcount()));
  }
  if (bytes->size() > kMaxInputSize) return too_large;
  return file.eof() ? Status()
                    : Status(StatusCode::kIoError,
                             std::generic_category().message(errno));
}

Status Read(const std::filesystem::path& path, ProfileData* data) {
  std::string bytes;
  Status status = ReadBytes(path, &bytes);
  if (status.ok() && IsGzip(bytes))
    status = Gunzip(std::exchange(bytes, {}), kMaxInputSize, &bytes);
  if (!status.ok()) return status;
  if (bytes.empty()) return Refusal("it is empty");
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    return Refusal("it is UTF-16; save it as UTF-8");
  // Protocol buffers have small numbers among their first bytes.
  const std::string_view head = std::string_view(bytes).substr(0, 256);
  const bool is_binary = std::any_of(
      head.begin(), head.end(), [](unsigned char byte) { return byte < '\t'; });
  return is_binary ? ReadPprof(bytes, data) : ReadFolded(bytes, data);
}

}  // namespace

Status ReadProfileFile(const std::filesystem::path& path, ProfileData* data) {
  Status status = Read(path, data);
  if (status.ok()) return status;
  return {status.code(),
          fmt::format("cannot read '{}': {}", Printable(path.string()),
                      status.message())};
}

}  // namespace tickwalk::internal

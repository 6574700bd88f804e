#include "formats/read_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "analysis/named_stacks.h"
#include "base/guarded_call.h"
#include "formats/folded.h"
#include "formats/gzip.h"
#include "formats/input_limits.h"
#include "formats/perf_script.h"
#include "formats/pprof.h"
#include "model/text_lines.h"
#include "platform/hints.h"

namespace tickwalk::internal {
namespace {

void MakeRoom(std::string* bytes, size_t size) {
  bytes->reserve(size);
  PreferHugePages(bytes->data(), size);
}

Status ReadBytes(const std::filesystem::path& path, std::string* bytes) {
  Status too_large = Refusal(fmt::format(
      "it is larger than the limit of {} MiB", kMaxInputSize >> 20));
  std::error_code no_size;  // A pipe has no size.
  const uintmax_t size = std::filesystem::file_size(path, no_size);
  if (!no_size && size > kMaxInputSize) return too_large;
  if (!no_size) MakeRoom(bytes, static_cast<size_t>(size));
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

// Protocol buffers have small numbers among their first bytes.
bool LooksBinary(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 256);
  return std::any_of(head.begin(), head.end(),
                     [](unsigned char byte) { return byte < '\t'; });
}

Status Unpack(const std::string& packed, std::string* bytes) {
  // A hostile file is refused by its start, before it takes much more memory
  // than its own size.
  constexpr size_t kStartSize = size_t{48} << 20;
  const size_t usual_size = 4 * std::min(packed.size(), kMaxInputSize / 4);
  const size_t start_size = std::max(kStartSize, usual_size);
  MakeRoom(bytes, usual_size);
  Status status = Gunzip(packed, start_size, bytes);
  if (!status.ok() || bytes->size() <= start_size) return status;
  // tickwalk packs its own files at zlib's fastest level, which stays below
  // this.
  constexpr size_t kMaxRatio = 256;
  const size_t limit =
      std::clamp(kMaxRatio * std::min(packed.size(), kMaxInputSize / kMaxRatio),
                 kStartSize, kMaxInputSize);
  if (LooksBinary(*bytes)) status = CheckPprofStart(*bytes);
  if (!status.ok()) return status;
  // Count it first, so that a file past the limit never fills the memory.
  const size_t size = GunzippedSize(packed, limit);
  if (size > limit) {
    return Refusal(fmt::format(
        "it unpacks to more than the limit of {} MiB, or of {} times its size",
        kMaxInputSize >> 20, kMaxRatio));
  }
  *bytes = std::string();
  MakeRoom(bytes, size);
  return Gunzip(packed, limit, bytes);
}

// Names a kind of file that people take for a profile, or gives null.
const char* DescribeOtherKind(std::string_view bytes) {
  using namespace std::string_view_literals;
  // gperftools starts with the words 0 and 3, of either size.
  if (bytes.starts_with("\0\0\0\0\0\0\0\0\3\0\0\0"sv) ||
      bytes.starts_with("\0\0\0\0\3\0\0\0"sv)) {
    return "it is in gperftools' own format. Convert it with `go tool pprof "
           "-proto PROGRAM FILE`";
  }
  if (bytes.starts_with("PERFILE2")) {
    return "it is Linux perf's own file. Convert it with `perf script -i FILE "
           "> perf.txt`";
  }
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    return "it is UTF-16; save it as UTF-8";
  if (bytes.empty()) return "it is empty";
  constexpr std::string_view kSpace = " \t\r\n";
  const auto skip_space = [kSpace](std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
  };
  const std::string_view text = skip_space(SkipByteOrderMark(bytes));
  if (text.starts_with("heap profile:") || text.starts_with("heap_v2/")) {
    return "it is a heap profile in the text format of gperftools, jemalloc or "
           "Go. Convert it with `go tool pprof -proto PROGRAM FILE`, or for "
           "jemalloc with `jeprof --collapsed PROGRAM FILE`";
  }
  const bool is_json =
      text.starts_with('{') && skip_space(text.substr(1)).starts_with('"');
  if (is_json && text.find("speedscope.app") != std::string_view::npos) {
    return "it is speedscope's JSON, which is only for viewers. Have the "
           "profiler that wrote it save pprof or folded stacks instead, as "
           "`py-spy record --format raw` or `-o FILE.pb.gz` here does";
  }
  return is_json || text.starts_with("<!DOCTYPE")
             ? "it is JSON or HTML, which is only for viewers. Use the .pb.gz "
               "or .folded file"
             : nullptr;
}

Status Read(const std::filesystem::path& path, ProfileData* data) {
  std::string bytes;
  Status status = ReadBytes(path, &bytes);
  if (status.ok() && IsGzip(bytes))
    status = Unpack(std::exchange(bytes, {}), &bytes);
  if (!status.ok()) return status;
  if (const char* kind = DescribeOtherKind(bytes)) return Refusal(kind);
  if (!LooksBinary(bytes))
    return (IsPerfScript(bytes) ? ReadPerfScript : ReadFolded)(bytes, data);
  status = ReadPprof(bytes, data);
  if (status.ok()) return status;
  // A name in a folded file can hold a control character too.
  *data = {};
  return ReadFolded(bytes, data).ok() && !data->samples.empty() ? Status()
                                                                : status;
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

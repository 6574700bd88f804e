#include "symbols/elf/file_content.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "base/address.h"
#include "platform/hints.h"
#include "platform/posix/cpu_clock.h"
#include "platform/posix/descriptor.h"

namespace tickwalk::internal {
namespace {

constinit std::atomic<bool> is_mapping_allowed{false};

// A shortage must not be mistaken for a file that is not there.
void ThrowIfShortage() {
  if (errno == ENOMEM) throw std::bad_alloc();
  if (errno == EMFILE || errno == ENFILE)
    throw std::system_error(errno, std::generic_category());
}

std::array<int64_t, 3> StampOf(const struct stat& status) {
  return {static_cast<int64_t>(status.st_ino), status.st_size,
          ToNanos(status.st_mtim).count()};
}

Descriptor OpenRegularFile(const std::string& path, struct stat* status) {
  // Opening a device or a pipe could have an effect, so look first.
  if (stat(path.c_str(), status) != 0 || !S_ISREG(status->st_mode)) return {};
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file && fstat(file.number(), status) == 0) return file;
  ThrowIfShortage();
  return {};
}

}  // namespace

void FileContent::AllowMapping() { is_mapping_allowed.store(true); }

std::unique_ptr<FileContent> FileContent::Open(const std::string& path) {
  struct stat status = {};
  const Descriptor file = OpenRegularFile(path, &status);
  if (!file) return nullptr;
  auto content = std::make_unique<FileContent>();
  content->path_ = path;
  content->stamp_ = StampOf(status);
  const auto size = static_cast<size_t>(status.st_size);
  // The kernel lets nobody write to a program while it runs.
  const bool is_mapped = is_mapping_allowed.load() || path == "/proc/self/exe";
  if (!is_mapped) content->is_loaded_.resize(size / kPieceSize + 1);
  void* memory =
      is_mapped ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0)
                : mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) {
    ThrowIfShortage();
    return nullptr;
  }
  if (!is_mapped) AvoidHugePages(memory, size);
  content->bytes_ = {static_cast<const char*>(memory), size};
  return content;
}

FileContent::~FileContent() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void FileContent::Load(std::string_view part) {
  const uintptr_t offset = ToAddress(part.data()) - ToAddress(bytes_.data());
  if (is_loaded_.empty() || part.empty() || offset >= bytes_.size()) return;
  const size_t end = (offset + part.size() - 1) / kPieceSize + 1;
  for (size_t piece = offset / kPieceSize; piece < end && !has_gaps_; ++piece) {
    const size_t first = piece;
    while (piece < end && !is_loaded_[piece]) ++piece;
    if (piece != first) LoadPieces(first, piece);
  }
}

void FileContent::LoadPieces(size_t first, size_t end) {
  struct stat status = {};
  const Descriptor file = OpenRegularFile(path_, &status);
  const size_t limit = std::min(end * kPieceSize, bytes_.size());
  has_gaps_ = !file || StampOf(status) != stamp_;
  for (size_t at = first * kPieceSize; at < limit && !has_gaps_;) {
    const ssize_t count = pread(file.number(), const_cast<char*>(&bytes_[at]),
                                limit - at, static_cast<off_t>(at));
    if (count < 0 && errno == EINTR) continue;
    has_gaps_ = count <= 0;
    at += static_cast<size_t>(count);
  }
  for (size_t piece = first; piece < end; ++piece) is_loaded_[piece] = true;
  loaded_size_ += limit - first * kPieceSize;
}

bool FileContent::IsStale() const {
  struct stat status = {};
  return stat(path_.c_str(), &status) == 0 && StampOf(status) != stamp_;
}

}  // namespace tickwalk::internal

#include "platform/perf_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/address.h"
#include "platform/elf/elf_types.h"
#include "platform/posix/write_guard.h"

// The linker's name for this module's own file header.
extern "C" [[gnu::visibility("hidden")]] const tickwalk::internal::ElfHeader
    kOwnHeader __asm__("__ehdr_start");

namespace tickwalk::internal {
namespace {

class LinuxPerfFile final : public PerfFile {
 public:
  explicit LinuxPerfFile(std::string path) : path_(std::move(path)) {}
  ~LinuxPerfFile() override {
    if (mapping_ != MAP_FAILED) munmap(mapping_, kMinPageSize);
    if (file_ >= 0) close(file_);
  }

  Status Open(bool announce) {
    // The name is easy to guess, so never follow a link that someone put there.
    unlink(path_.c_str());
    file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file_ < 0) return Failure("create");
    if (announce)
      mapping_ = mmap(nullptr, kMinPageSize, PROT_READ | PROT_EXEC, MAP_PRIVATE,
                      file_, 0);
    return announce && mapping_ == MAP_FAILED ? Failure("map") : Status();
  }

  Status Append(std::span<const uint8_t> bytes) override {
    const WriteGuard guard;
    off_t end = size_;
    while (!bytes.empty()) {
      const ssize_t written = pwrite(file_, bytes.data(), bytes.size(), end);
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) {
        Status status = Failure("write");
        return ftruncate(file_, size_) == 0 ? status
                                            : Failure("write or repair");
      }
      bytes = bytes.subspan(static_cast<size_t>(written));
      end += written;
    }
    size_ = end;
    return {};
  }

  uint32_t process_id() const override {
    return static_cast<uint32_t>(getpid());
  }
  uint32_t elf_machine() const override { return kOwnHeader.e_machine; }

 private:
  Status Failure(const char* verb) const {
    const std::string cause = std::generic_category().message(errno);
    return {StatusCode::kIoError,
            std::string("cannot ") + verb + " '" + path_ + "': " + cause};
  }

  std::string path_;
  int file_ = -1;
  off_t size_ = 0;
  void* mapping_ = MAP_FAILED;
};

}  // namespace

Status PerfFile::Create(const std::string& prefix, const std::string& suffix,
                        bool announce, std::unique_ptr<PerfFile>* file) {
  auto created = std::make_unique<LinuxPerfFile>(
      prefix + std::to_string(getpid()) + suffix);
  Status status = created->Open(announce);
  if (status.ok()) *file = std::move(created);
  return status;
}

}  // namespace tickwalk::internal

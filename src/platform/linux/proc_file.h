#ifndef TICKWALK_PLATFORM_LINUX_PROC_FILE_H_
#define TICKWALK_PLATFORM_LINUX_PROC_FILE_H_

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <string>

namespace tickwalk::internal {

// Gives the calling thread an empty descriptor table (Linux 5.9). What it opens
// then never takes a number that the host expects, nor is closed by the host.
void TakeOwnDescriptorTable() noexcept;

// A file or directory under /proc. Helper threads have a descriptor table of
// their own, so this goes past the C library: a sanitizer that watched these
// calls would take their descriptors for the host's.
class ProcFile {
 public:
  explicit ProcFile(const std::string& path)
      : file_(syscall(SYS_openat, AT_FDCWD, path.c_str(),
                      O_RDONLY | O_CLOEXEC)) {}
  ~ProcFile() {
    if (is_open()) syscall(SYS_close, file_);
  }
  ProcFile(const ProcFile&) = delete;
  ProcFile& operator=(const ProcFile&) = delete;

  bool is_open() const { return file_ >= 0; }
  // The next few kilobytes. Empty at the end, or on failure.
  std::string ReadText() const { return Read(SYS_read); }
  std::string ReadDirectoryRecords() const { return Read(SYS_getdents64); }

 private:
  std::string Read(long call) const {
    std::string bytes(4096, '\0');
    const long size = syscall(call, file_, bytes.data(), bytes.size());
    bytes.resize(size > 0 ? static_cast<size_t>(size) : 0);
    return bytes;
  }

  long file_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_LINUX_PROC_FILE_H_

#ifndef TICKWALK_PLATFORM_LINUX_PROC_FILE_H_
#define TICKWALK_PLATFORM_LINUX_PROC_FILE_H_

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace tickwalk::internal {

// Older headers lack close_range. It is 436 everywhere, counted on MIPS from
// the thousand at which the ABI's numbers start.
inline constexpr long kCloseRangeCall = SYS_rt_sigreturn / 1000 * 1000 + 436;

// Gives the calling thread an empty descriptor table (Linux 5.9). What it opens
// then never takes a number that the host expects, nor is closed by the host.
void TakeOwnDescriptorTable() noexcept;

inline bool ProcessHasThread(uint64_t process, uint64_t thread) {
  return thread <= INT32_MAX && syscall(SYS_tgkill, static_cast<pid_t>(process),
                                        static_cast<pid_t>(thread), 0) == 0;
}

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
  std::string ReadAgain() const {
    syscall(SYS_lseek, file_, 0L, SEEK_SET);
    return ReadText();
  }
  std::string ReadAll() const {
    std::string all;
    for (std::string more; !(more = ReadText()).empty();) all += more;
    return all;
  }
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

// Where a link under /proc leads, cut to 255 bytes. Empty on failure.
inline std::string ReadProcLink(const std::string& path) {
  std::string target(255, '\0');
  const long size = syscall(SYS_readlinkat, AT_FDCWD, path.c_str(),
                            target.data(), target.size());
  target.resize(size > 0 ? static_cast<size_t>(size) : 0);
  return target;
}

inline constexpr char kOwnTasks[] = "/proc/self/task";

// A short file about one of this process's threads. Empty on failure.
inline std::string ReadTaskFile(uint64_t thread, const char* name) {
  return ProcFile(std::string(kOwnTasks) + "/" + std::to_string(thread) + "/" +
                  name)
      .ReadText();
}

// The value on one line of a `status` file, or empty.
inline std::string_view StatusField(std::string_view status,
                                    const std::string& key) {
  const size_t line = status.find("\n" + key + ":\t");
  if (line == std::string_view::npos) return {};
  status.remove_prefix(line + key.size() + 3);
  return status.substr(0, status.find('\n'));
}

// Whether a signal is in a mask of that file, which is written in hexadecimal.
inline bool MaskHolds(std::string_view mask, int signal) {
  const auto bit = static_cast<size_t>(signal - 1);
  if (bit / 4 >= mask.size()) return false;
  const char digit = mask[mask.size() - 1 - bit / 4];
  return (((digit <= '9' ? digit - '0' : digit - 'a' + 10) >> (bit % 4)) & 1) !=
         0;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_LINUX_PROC_FILE_H_

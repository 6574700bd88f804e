#ifndef TICKWALK_PLATFORM_PERF_FILE_H_
#define TICKWALK_PLATFORM_PERF_FILE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "tickwalk/status.h"

namespace tickwalk::internal {

// A file that Linux perf reads. Each Append reaches the kernel at once, so a
// crash loses nothing.
class PerfFile {
 public:
  // Creates `prefix`PID`suffix`. With `announce`, it maps the file as code,
  // which is how perf learns of a jitdump.
  static Status Create(const std::string& prefix, const std::string& suffix,
                       bool announce, std::unique_ptr<PerfFile>* file);
  virtual ~PerfFile() = default;

  // On failure the file ends where it did before.
  virtual Status Append(std::span<const uint8_t> bytes) = 0;

  virtual uint32_t process_id() const = 0;
  virtual uint32_t elf_machine() const = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_PERF_FILE_H_

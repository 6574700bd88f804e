#ifndef TICKWALK_PROCESS_CODE_MAPPINGS_H_
#define TICKWALK_PROCESS_CODE_MAPPINGS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "process/proc_files.h"

namespace tickwalk::internal {

// The files that a process has mapped as code.
class CodeMappings {
 public:
  // Keeps what it has if the process is gone.
  void Read(uint64_t process);

  // Empty if no path ends so.
  std::string FindPath(std::string_view ending) const;
  // Where the same byte of the same file is mapped too, or 0. A runtime may map
  // part of its program a second time, to have it near the code that it
  // generates.
  uintptr_t OtherAddressOf(uintptr_t address) const;

 private:
  std::vector<CodeMapping> mappings_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_CODE_MAPPINGS_H_

#ifndef TICKWALK_PROCESS_CODE_FILES_H_
#define TICKWALK_PROCESS_CODE_FILES_H_

#include <sys/stat.h>

#include <cstdint>
#include <ctime>
#include <memory>
#include <string>
#include <vector>

#include "platform/posix/descriptor.h"
#include "process/code_mappings.h"
#include "symbols/code_file_reader.h"
#include "unwind/rule_board.h"

namespace tickwalk::internal {

// Finds one process's jitdump and perf map, and reads them into its address map
// as they grow. It posts the jitdump's unwind rules too.
class CodeFiles {
 public:
  // A file last changed before both `not_before` and the process's start is an
  // earlier process's.
  CodeFiles(uint64_t process, timespec not_before, AddressMap& map,
            RuleBoard& rules);

  // Reads what has been added. With `has_ended`, for the last time.
  void Update(bool has_ended);
  const CodeMappings& mappings() const { return mappings_; }
  // Each fault is given only once.
  void TakeFaults(std::vector<std::string>* faults);

 private:
  struct File {
    std::unique_ptr<CodeFileReader> reader;
    std::string path = {};
    Descriptor descriptor = {};
    struct stat status = {};  // When it was last read.
    off_t offset = 0;
    std::string last_read = {};  // The bytes just before the offset.
    bool is_reported = false;
  };

  void TryToOpen(File& file, const std::string& path) const;
  void ReadMore(File& file) const;

  const uint64_t process_;
  std::string id_in_names_;
  Descriptor root_;
  std::string root_path_;  // Leads to `root_`, or is empty.
  Nanos not_before_;
  CodeMappings mappings_;
  File files_[2];  // The jitdump, and the perf map.
  TimePoint read_at_ = TimePoint::min();
  TimePoint next_search_;
  Nanos search_pause_ = std::chrono::milliseconds(20);
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_CODE_FILES_H_

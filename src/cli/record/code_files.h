#ifndef TICKWALK_CLI_RECORD_CODE_FILES_H_
#define TICKWALK_CLI_RECORD_CODE_FILES_H_

#include <cstdint>
#include <ctime>
#include <memory>
#include <string>
#include <vector>

#include "cli/record/code_file_reader.h"
#include "cli/record/code_mappings.h"
#include "profile/subject.h"

namespace tickwalk::internal {

// Finds and follows one process's jitdump and perf map.
class CodeFiles {
 public:
  // A file last changed before `not_before` is an earlier process's.
  CodeFiles(uint64_t process, timespec not_before);
  ~CodeFiles();
  CodeFiles(const CodeFiles&) = delete;
  CodeFiles& operator=(const CodeFiles&) = delete;

  // Reads what has been added. With `has_ended`, for the last time.
  void Update(bool has_ended);
  Subject::SourceFrames Describe(uintptr_t address, TimePoint time) const;
  const CodeMappings& mappings() const { return mappings_; }
  // Each is given once.
  void TakeFaults(std::vector<std::string>* faults);

 private:
  struct File {
    std::unique_ptr<CodeFileReader> reader;
    std::string path = {};
    int descriptor = -1;
    bool is_reported = false;
  };

  void TryToOpen(File& file, const std::string& path) const;

  const uint64_t process_;
  const timespec not_before_;
  CodeMappings mappings_;
  File files_[2];  // The jitdump first, since it says more.
  TimePoint read_at_ = TimePoint::min();
  TimePoint next_search_;
  Nanos search_pause_ = std::chrono::milliseconds(20);
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORD_CODE_FILES_H_

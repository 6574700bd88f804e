// Readers of the files in which a runtime names its generated code. They are
// read while they grow, so each takes its bytes in pieces of any size.
#ifndef TICKWALK_CLI_RECORD_CODE_FILE_READER_H_
#define TICKWALK_CLI_RECORD_CODE_FILE_READER_H_

#include <memory>
#include <string>
#include <string_view>

#include "cli/record/code_history.h"

namespace tickwalk::internal {

class CodeFileReader {
 public:
  virtual ~CodeFileReader() = default;

  // `written_after` stands in where the file has no times.
  virtual void Read(std::string_view more, TimePoint written_after) = 0;
  // The writer has ended, so what is unfinished will stay so.
  virtual void Finish() {}

  const CodeHistory& history() const { return history_; }
  // The first fault and its place, or empty. All that is sound is still read.
  const std::string& fault() const { return fault_; }

 protected:
  CodeHistory history_;
  std::string fault_;
};

// Lines of `START SIZE name`, with the numbers in hex.
std::unique_ptr<CodeFileReader> MakePerfMapReader();
std::unique_ptr<CodeFileReader> MakeJitDumpReader();

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORD_CODE_FILE_READER_H_

// The files that tell Linux perf about generated code.
#ifndef TICKWALK_RUNTIME_CODE_LOG_H_
#define TICKWALK_RUNTIME_CODE_LOG_H_

#include <memory>
#include <string>

#include "runtime/code_index.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

class CodeLog {
 public:
  virtual ~CodeLog() = default;
  // The code is now at this place, newly made or moved.
  virtual Status Write(const PlacedCode& code) = 0;
  virtual Status Finish() = 0;
};

Status OpenPerfMap(std::unique_ptr<CodeLog>* log);
Status OpenJitDump(const std::string& folder, std::unique_ptr<CodeLog>* log);

}  // namespace tickwalk::internal

#endif  // TICKWALK_RUNTIME_CODE_LOG_H_

#ifndef TICKWALK_CLI_REPORT_H_
#define TICKWALK_CLI_REPORT_H_

#include <filesystem>
#include <string>
#include <vector>

#include "tickwalk/status.h"

namespace tickwalk::internal {

struct ReportRequest {
  std::string input;
  std::vector<std::string> outputs;  // None: text on standard output.
  std::string base;
  std::vector<std::string> symbol_folders;
  std::string focus;  // These three are regular expressions.
  std::string ignore;
  std::string lines;
};

Status RunReport(const ReportRequest& request);

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_REPORT_H_

#ifndef TICKWALK_VIEWS_REPORT_H_
#define TICKWALK_VIEWS_REPORT_H_

#include <optional>
#include <string>
#include <vector>

#include "analysis/selection.h"
#include "tickwalk/status.h"
#include "views/console.h"

namespace tickwalk::internal {

struct ReportRequest {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;  // None: print.
  std::vector<std::string> symbol_folders;
  std::string value;  // Empty for the profile's default.
  SelectionRequest selection;

  std::vector<std::string> bases;
  bool scales_base = false;
  std::optional<double> fail_above;  // In percent.

  // What to show. These four select functions.
  std::string callers;
  std::string lines;
  std::string source;
  std::string instructions;
  std::string grouping;
  bool is_json = false;
  bool is_full = false;
  bool keeps_plumbing = false;
};

// Sets `*has_grown` if the total has grown by more than `fail_above`.
Status RunReport(const ReportRequest& request, Console& console,
                 bool* has_grown);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_REPORT_H_

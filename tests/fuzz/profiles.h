#ifndef TICKWALK_TESTS_FUZZ_PROFILES_H_
#define TICKWALK_TESTS_FUZZ_PROFILES_H_

#include <string>

#include "analysis/selection.h"
#include "analysis/values.h"
#include "fuzz.h"
#include "views/format_table.h"
#include "views/json_report.h"
#include "views/text_report.h"

namespace tickwalk::internal {

// A selection or a value may be refused. What is not can be reported.
inline void ReportSelection(ProfileData data, const SelectionRequest& request,
                            const std::string& value = {}) {
  Selection selection(request);
  if (!selection.Prepare().ok() || !selection.FindFunctions({&data}).ok() ||
      !selection.ApplyTimes(data).ok() ||
      (!value.empty() && !ShowValue(data, value).ok()) ||
      !selection.Apply(data).ok())
    return;
  WriteTextReport(data);
  WriteJsonReport(data, "", nullptr);
}

// Whatever was read can be written in every format, and selected from.
inline void WriteEveryFormat(const ProfileData& data) {
  for (const Format format :
       {Format::kFolded, Format::kText, Format::kPprof, Format::kSpeedscope,
        Format::kCpuProfile, Format::kHtml})
    WriteFormat(data, format, [](std::string_view) {});
  SelectionRequest path, stretch, slowest;
  path.is_critical_path = true;
  stretch.from = 0.001;
  slowest.span = "request";
  slowest.slowest = 30;
  for (const SelectionRequest* request : {&path, &stretch, &slowest})
    ReportSelection(data, *request);
  for (const char* value : {"root_blocking", "inuse_space"})
    ReportSelection(data, {}, value);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_TESTS_FUZZ_PROFILES_H_

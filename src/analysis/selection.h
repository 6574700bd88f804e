#ifndef TICKWALK_ANALYSIS_SELECTION_H_
#define TICKWALK_ANALYSIS_SELECTION_H_

#include <optional>
#include <string>
#include <vector>

#include "analysis/filter.h"

namespace tickwalk::internal {

// Which samples a report is about. An empty field selects everything.
struct SelectionRequest {
  std::string focus;  // These four are regular expressions.
  std::string ignore;
  std::string thread;
  std::string process;
  std::vector<std::string> labels;  // Each is KEY=VALUE, and all must hold.
  ThreadState state = ThreadState::kUnknown;
  std::optional<double> from;  // In seconds from the profile's start.
  std::optional<double> to;
  std::string span;
  std::optional<double> slowest;  // In percent.
  bool is_critical_path = false;
  bool hides_runtime = false;
};

class Selection {
 public:
  explicit Selection(const SelectionRequest& request) : request_(request) {}

  Status Prepare();
  // Call it once the profiles have their names, and before Apply.
  Status FindFunctions(std::initializer_list<const ProfileData*> profiles);
  // The first applies `from`, `to` and the critical path, and the second the
  // rest.
  Status ApplyTimes(ProfileData& data) const;
  Status Apply(ProfileData& data);
  // A warning for each option that has matched nothing in any profile.
  std::vector<std::string> Unmatched() const;

 private:
  struct Test {
    std::string complaint;
    std::function<bool(const ProfileData::Context&)> holds;
    bool selects_spans = true;
    std::string label =
        {};  // A key. It selects spans only if some span has it.
    bool has_matched = false;
  };

  Status ChooseSpans(ProfileData& data) const;
  void ApplyToSamples(ProfileData& data);

  const SelectionRequest& request_;
  std::vector<Test> tests_;
  NameFilter focus_;
  NameFilter ignore_;
  bool has_focused_ = false;
  bool has_ignored_ = false;
  bool has_hidden_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_SELECTION_H_

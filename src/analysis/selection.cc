#include "analysis/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/name_pattern.h"
#include "analysis/named_stacks.h"
#include "analysis/spans.h"
#include "analysis/time_filter.h"
#include "base/guarded_call.h"
#include "model/spans.h"
#include "model/text.h"

namespace tickwalk::internal {

Status Selection::Prepare() {
  using Context = ProfileData::Context;
  NameFilter thread;
  NameFilter process;
  for (const auto& [pattern, filter] :
       {std::pair(&request_.thread, &thread), {&request_.process, &process}}) {
    if (Status status = CompilePattern(*pattern, filter); !status.ok())
      return status;
  }
  const auto add = [this](const char* complaint, const std::string& value,
                          const auto& holds) {
    tests_.push_back(
        {fmt::format("{} '{}'", complaint, Printable(value)), holds});
  };
  if (thread) {
    add("no thread matches --thread", request_.thread,
        [this, thread](const Context& context) {
          return thread(context.thread_name) ||
                 request_.thread == ThreadTitle(context) ||
                 request_.thread == std::to_string(context.thread);
        });
  }
  if (process) {
    add("no process matches --process", request_.process,
        [this, process](const Context& context) {
          return process(context.command) ||
                 request_.process == ProcessTitle(context) ||
                 request_.process == std::to_string(context.process);
        });
  }
  if (request_.state != ThreadState::kUnknown) {
    add("no sample has the --state",
        kThreadStateNames[static_cast<int>(request_.state)],
        [state = request_.state](const Context& context) {
          const bool is_running = context.thread_state == ThreadState::kUser ||
                                  context.thread_state == ThreadState::kSystem;
          return context.thread_state == state ||
                 (state == ThreadState::kRunning && is_running);
        });
    tests_.back().selects_spans = false;
  }
  for (const std::string& text : request_.labels) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos)
      return Refusal(
          fmt::format("--label '{}' is not KEY=VALUE", Printable(text)));
    add("no sample has the --label", text,
        [label = std::pair(text.substr(0, equals), text.substr(equals + 1)),
         wants_estimates = text == ProfileData::Context::kEstimateLabel](
            const Context& context) {
          return std::ranges::count(context.labels, label) != 0 ||
                 (wants_estimates && context.is_estimated);
        });
    tests_.back().label = text.substr(0, equals);
  }
  return {};
}

Status Selection::FindFunctions(
    std::initializer_list<const ProfileData*> profiles) {
  for (const auto& [pattern, filter] :
       {std::pair(&request_.focus, &focus_), {&request_.ignore, &ignore_}}) {
    if (pattern->starts_with(kProgramFrameStart)) {
      tests_.push_back({fmt::format("no process is '{}'", Printable(*pattern)),
                        [name = *pattern, keeps = filter == &focus_](
                            const ProfileData::Context& context) {
                          return (name == ProgramFrameName(context)) == keeps;
                        }});
    } else if (Status status =
                   CompileFunctionPattern(*pattern, profiles, filter);
               !status.ok()) {
      return status;
    }
  }
  return {};
}

Status Selection::ApplyTimes(ProfileData& data) const {
  const bool lacks_times = data.timeline.empty() && !data.samples.empty();
  if (request_.is_critical_path && (lacks_times || !data.quantity.is_wall()))
    return Refusal(
        "--critical-path needs waits and their times. Record with --clock wall "
        "--keep-times");
  if (!request_.from && !request_.to && !request_.is_critical_path) return {};
  if (lacks_times)
    return Refusal(
        "--from and --to need the times of samples. Record with --keep-times");
  const auto to_time = [](double seconds) {
    constexpr double kMaxSeconds = 1e9;
    return std::chrono::round<Nanos>(
        std::chrono::duration<double>(std::clamp(seconds, 0.0, kMaxSeconds)));
  };
  const Nanos from = to_time(request_.from.value_or(0));
  const Nanos to = request_.to ? to_time(*request_.to) : Nanos::max();
  request_.is_critical_path ? KeepCriticalPath(data, from, to)
                            : KeepStretch(data, from, to);
  return {};
}

Status Selection::ChooseSpans(ProfileData& data) const {
  std::string name = request_.span;
  if (!name.empty() || request_.slowest) {
    const std::vector<SpanFigures> all = MeasureAllSpans(data);
    if (all.empty())
      return Refusal(
          "the profile has no spans. The program marks them with "
          "tickwalk::ScopedSpan, and they are not seen with -p or --outside");
    if (name.empty() && all.size() == 1) name = all[0].name;
    if (std::ranges::count(all, name, &SpanFigures::name) == 0) {
      std::string names;
      for (const SpanFigures& figures : all)
        names += (names.empty() ? "" : ", ") + Printable(figures.name);
      return Refusal(name.empty()
                         ? "--slowest needs --span with one of: " + names
                         : fmt::format("no span is named '{}'. Use one of: {}",
                                       Printable(name), names));
    }
  }
  for (const Test& test : tests_) {
    const auto has_label = [&](const KeptSpan& span) {
      return (name.empty() || span.name == name) &&
             !data.contexts[span.context].LabelOf(test.label).empty();
    };
    if (!test.selects_spans ||
        !(test.label.empty() || std::ranges::any_of(data.spans, has_label)))
      continue;
    KeepSpans(data, [&](const KeptSpan& span) {
      return test.holds(data.contexts[span.context]);
    });
    // So that the spans' time on the CPU is theirs alone.
    if (!name.empty()) KeepContexts(data, test.holds);
  }
  if (!name.empty()) KeepSpansNamed(data, name);
  return {};
}

Status Selection::Apply(ProfileData& data) {
  if (Status status = ChooseSpans(data); !status.ok()) return status;
  std::optional<ProfileData> all;
  if (request_.slowest && data.span_choice) {
    ApplyToSamples(all.emplace(data));
    KeepSlowestSpans(data, *request_.slowest);
  }
  ApplyToSamples(data);
  if (all) CompareWithOtherSpans(data, *all);
  return {};
}

void Selection::ApplyToSamples(ProfileData& data) {
  if (focus_) has_focused_ |= KeepStacks(data, focus_, true);
  if (ignore_) has_ignored_ |= KeepStacks(data, ignore_, false);
  if (request_.hides_runtime) has_hidden_ |= HideRuntimeFrames(data);
  for (Test& test : tests_) test.has_matched |= KeepContexts(data, test.holds);
}

std::vector<std::string> Selection::Unmatched() const {
  std::vector<std::string> warnings;
  if (focus_ && !has_focused_)
    warnings.emplace_back(fmt::format("no function matches --focus '{}'",
                                      Printable(request_.focus)));
  if (ignore_ && !has_ignored_)
    warnings.emplace_back(fmt::format("no function matches --ignore '{}'",
                                      Printable(request_.ignore)));
  if (request_.hides_runtime && !has_hidden_)
    warnings.emplace_back(
        "--hide-runtime found no frames of a language runtime");
  for (const Test& test : tests_) {
    if (!test.has_matched) warnings.emplace_back(test.complaint);
  }
  return warnings;
}

}  // namespace tickwalk::internal

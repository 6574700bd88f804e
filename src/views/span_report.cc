#include "views/span_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/spans.h"
#include "analysis/values.h"
#include "model/heap_values.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

std::string InUnits(double seconds) {
  const auto [factor, unit] = seconds >= 0.9995      ? std::pair(1.0, "s")
                              : seconds >= 0.9995e-3 ? std::pair(1e3, "ms")
                                                     : std::pair(1e6, "us");
  const double amount = seconds * factor;
  return fmt::format("{:.{}f} {}", amount,
                     amount >= 99.95   ? 0
                     : amount >= 9.995 ? 1
                                       : 2,
                     unit);
}

std::string WriteTable(std::span<const SpanFigures> all, size_t max_rows) {
  std::string out =
      "\nSpans and their durations\n     count    median       90%       99%   "
      "  99.9%   longest  name\n";
  std::string notes;
  for (const SpanFigures& figures : all.first(std::min(all.size(), max_rows))) {
    const std::string name = Printable(figures.name);
    out += fmt::format("{:>10}",
                       fmt::format("{}{:.0f}", figures.is_estimated ? "~" : "",
                                   figures.count));
    for (const Nanos duration : figures.percentiles)
      out += fmt::format("{:>10}", InUnits(Seconds(duration.count())));
    out += fmt::format("  {}\n", name);
    if (figures.is_estimated) {
      notes +=
          fmt::format("{}: these are estimates, from the {} that were kept.\n",
                      name, figures.kept);
    } else if (static_cast<double>(figures.kept + figures.lost) <
               figures.count) {
      notes += fmt::format(
          "{}: {} were kept, the slowest and a fair sample. The count is "
          "exact, and percentiles are within 2%.\n",
          name, figures.kept);
    }
    if (figures.lost != 0)
      notes += fmt::format(
          "{}: {} came too fast for the buffer, and are only counted.\n", name,
          figures.lost);
  }
  if (all.size() > max_rows)
    out += fmt::format("{:62}and {} more\n", "", all.size() - max_rows);
  return out + notes;
}

std::string WriteDifferences(const ProfileData& data, size_t max_rows) {
  const SpanChoice& choice = *data.span_choice;
  double extra = 0;
  for (const SpanChoice::Difference& place : choice.differences)
    extra += place.slow - place.rest;
  if (choice.differences.empty())
    return "No sample fell inside them. Record for longer, or at a higher "
           "rate.\n";
  const auto shown = [&](double weight) {
    const double amount = weight * Amount(data, 1);
    return data.quantity.is_time() ? InUnits(amount)
                                   : fmt::format("{:.0f}", amount);
  };
  std::string out = fmt::format(
      "\nWhat makes up their extra {}, for each span\n   share      slow    "
      "others  function\n",
      data.quantity.is_thread_time() ? "time" : Printable(data.quantity.type));
  for (const SpanChoice::Difference& place :
       std::span(choice.differences)
           .first(std::min(choice.differences.size(), max_rows))) {
    const double share = Percent(place.slow - place.rest, extra);
    if (share < 0.5 && max_rows != SIZE_MAX) break;
    out += fmt::format("{:7.1f}%{:>10}{:>10}  {}{}{}\n", share,
                       shown(place.slow), shown(place.rest), place.functions,
                       place.doing.empty() ? "" : "  ", place.doing);
  }
  if (ShowsHeap(data) && !data.quantity.type.starts_with("alloc"))
    out +=
        "These are estimates: a stack's live blocks are shared among its spans "
        "by what each allocated there.\n";
  return out;
}

std::string WriteLongest(const ProfileData& data, size_t max_rows) {
  std::string out =
      "\nThe very slowest\n  duration   start s  trace id and labels\n";
  for (const KeptSpan& span :
       std::span(data.spans).first(std::min(data.spans.size(), max_rows))) {
    out +=
        fmt::format("{:>10}{:10.3f}", InUnits(Seconds(span.duration.count())),
                    Seconds((span.end - span.duration).count()));
    if (!span.trace_id.empty()) out += "  " + Printable(span.trace_id);
    for (const auto& [key, value] : data.contexts[span.context].labels) {
      if (!data.tags.contains(key))
        out += fmt::format("  {}={}", Printable(key), Printable(value));
    }
    out += '\n';
  }
  return out;
}

}  // namespace

std::string WriteSpans(const ProfileData& data, size_t max_rows) {
  if (!data.span_choice) {
    const std::vector<SpanFigures> all = MeasureAllSpans(data);
    return all.empty() ? ""
                       : WriteTable(all, max_rows) +
                             "`tickwalk report --span NAME --slowest 1` "
                             "explains the slowest 1%.\n";
  }
  const SpanChoice& choice = *data.span_choice;
  std::string out = WriteTable({&choice.all, 1}, 1);
  const bool has_slowest = choice.percent && choice.count > 0;
  if (has_slowest) {
    const double others = choice.all.count - choice.count;
    out += fmt::format(
        "\nThe slowest {}% are {:.0f} of {} or more. They take {} on average",
        *choice.percent, choice.count,
        InUnits(Seconds(data.spans.back().duration.count())),
        InUnits(choice.seconds / choice.count));
    out +=
        others >= 1
            ? fmt::format(
                  ", and the others {}.\n",
                  InUnits(std::max(choice.all.seconds - choice.seconds, 0.0) /
                          others))
            : ".\n";
    if (choice.is_estimated)
      out += fmt::format(
          "Their figures are estimates, from the {} that were kept.\n",
          data.spans.size());
  }
  if (choice.seconds_off_cpu && choice.seconds > 0)
    out += fmt::format(
        "About {:.0f}% of their duration was off the CPU. `record --clock "
        "wall` shows what they waited for.\n",
        Percent(*choice.seconds_off_cpu, choice.seconds));
  return has_slowest
             ? out + WriteDifferences(data, max_rows) +
                   WriteLongest(data, max_rows == SIZE_MAX ? max_rows : 3)
             : out;
}

}  // namespace tickwalk::internal

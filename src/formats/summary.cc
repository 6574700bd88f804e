#include "formats/summary.h"

#include <fmt/format.h>

#include "formats/named_stacks.h"

namespace tickwalk::internal {

double Amount(const ProfileData& data, Nanos weight) {
  return std::chrono::duration<double>(weight) /
         (data.has_time ? Nanos(std::chrono::seconds(1)) : data.period);
}

std::vector<std::string> Summarize(const ProfileData& data) {
  const ProfileStats& stats = data.stats;
  const double total = Amount(data, stats.sampled_time);
  const double missed = Amount(data, stats.missed_time);
  const auto share = [&](uint64_t count) {
    return Percent(count, stats.samples);
  };
  std::vector<std::string> lines;
  if (!data.has_time)
    return {
        fmt::format("A total count of {:.0f}, from {}. The file does not give "
                    "its rate or losses.",
                    total, Printable(data.source))};

  const double asked = 1 / Amount(data, data.period);
  const double reached =
      total > 0 ? static_cast<double>(stats.samples) / total : 0;
  lines.push_back(
      fmt::format("{:.3f} s of {} time in {:.3f} s: {} samples. Source: {}, "
                  "{:.0f} Hz asked, {:.0f} Hz reached",
                  total, data.is_wall ? "threads' wall-clock" : "CPU",
                  Amount(data, stats.duration), stats.samples,
                  Printable(data.source), asked, reached));
  lines.push_back(fmt::format(
      "Samples lost {:.2f}%, spoiled {:.2f}%, truncated {:.2f}%, guessed "
      "{:.2f}%; CPU time missed {:.3f} s",
      share(stats.lost_samples), share(stats.spoiled_samples),
      share(stats.truncated_samples), share(stats.guessed_samples), missed));
  const auto hint_if = [&lines](bool holds, const char* hint) {
    if (holds) lines.push_back(std::string("Hint: ") + hint);
  };
  hint_if(share(stats.lost_samples) > 1,
          "buffers filled up. Lower the rate or max_frames.");
  hint_if(share(stats.spoiled_samples) > 1,
          "ticks landed in memory that could not be read. Report generated "
          "code with CodeCreated.");
  hint_if(share(stats.truncated_samples) > 2,
          "stacks were cut short. Raise max_frames, or give the code under "
          "[truncated] unwind tables.");
  hint_if(missed > 0.05 && missed > 0.1 * total,
          "some CPU time was missed. Threads blocked the signal or ended "
          "before they were found (call RegisterThread as each starts), or "
          "child processes were static or very short.");
  hint_if(stats.samples > 100 && reached < 0.7 * asked,
          "this source gave fewer ticks than asked, so each weighs more. The "
          "totals hold; profile for longer to see finer detail.");
  return lines;
}

}  // namespace tickwalk::internal

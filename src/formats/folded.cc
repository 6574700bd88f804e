#include "formats/folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

#include "analysis/named_stacks.h"
#include "analysis/values.h"
#include "base/compiler.h"

namespace tickwalk::internal {
namespace {

struct Line {
  uint64_t key = 0;          // The ranks of its next few words.
  NamedStacks::Cursor rest;  // The frames after those.
  SequenceTable::Sequence locations;
  Weight weight = 0;
};

// Each name makes two words: with the ';' that follows a caller, and without.
// Comparing lines word by word then orders them as comparing their text would.
std::vector<std::string> WordsOf(const NamedStacks& stacks) {
  std::vector<std::string> words;
  for (const NamedStacks::Name& name : stacks.names()) {
    std::string text = name.text;
    std::ranges::replace(text, ';', ':');
    words.push_back(text + ';');
    words.push_back(std::move(text));
  }
  return words;
}

size_t WordOf(uint32_t name, bool is_last) {
  return size_t{2} * name + (is_last ? 1 : 0);
}

// Equal words get the same rank.
std::vector<uint32_t> RanksOf(const std::vector<std::string>& words) {
  std::vector<uint32_t> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(
      order, [&](uint32_t a, uint32_t b) { return words[a] < words[b]; });
  std::vector<uint32_t> ranks(words.size());
  for (size_t i = 1; i < order.size(); ++i)
    ranks[order[i]] =
        ranks[order[i - 1]] + (words[order[i]] != words[order[i - 1]] ? 1 : 0);
  return ranks;
}

// Sorts by a few words at a time, so that no line's text need be in memory. Of
// equal lines, the first gets the weight of all.
void SortLines(std::span<Line> all, const NamedStacks& stacks,
               const std::vector<uint32_t>& ranks) {
  const auto bits = static_cast<unsigned>(std::bit_width(ranks.size() | 1));
  for (std::vector<std::span<Line>> unsorted = {all}; !unsorted.empty();) {
    const std::span<Line> lines = unsorted.back();
    unsorted.pop_back();
    for (Line& line : lines) {
      line.key = 0;
      for (unsigned room = 64; room >= bits && !line.rest.AtEnd();) {
        const uint32_t name = stacks.TakeName(line.rest);
        line.key |= uint64_t{ranks[WordOf(name, line.rest.AtEnd())]}
                    << (room -= bits);
      }
    }
    std::sort(lines.begin(), lines.end(),
              [](const Line& a, const Line& b) { return a.key < b.key; });
    for (size_t first = 0, end = 0; first < lines.size(); first = end) {
      const bool is_whole = lines[first].rest.AtEnd();
      for (++end; end < lines.size() && lines[end].key == lines[first].key;
           ++end) {
        if (is_whole)
          lines[first].weight += std::exchange(lines[end].weight, 0);
      }
      if (!is_whole && end - first > 1)
        unsorted.push_back(lines.subspan(first, end - first));
    }
  }
}

// Samples that share a stack make one line.
std::vector<Line> LinesOf(const ProfileData& data, const NamedStacks& stacks) {
  constexpr uint64_t kMaxSize = uint64_t{4} << 30;
  std::vector<Line> lines(data.stacks.size());
  for (const ProfileData::Sample& sample : data.samples)
    lines[sample.stack].weight += sample.weight;
  const std::vector<uint64_t> sizes = stacks.LocationCosts(
      [](const NamedStacks::Name& name) { return name.text.size() + 1; });
  uint64_t size = 0;
  for (uint32_t stack = 0; stack < lines.size(); ++stack) {
    lines[stack].locations = data.stacks[stack];
    lines[stack].rest = {data.stacks[stack]};
    if (lines[stack].weight != 0) size += SumOver(data.stacks[stack], sizes);
    if (size > kMaxSize)
      throw std::length_error(
          "as folded text it would take more than the limit of 4 GiB");
  }
  std::erase_if(lines, [](const Line& line) { return line.weight == 0; });
  return lines;
}

}  // namespace

void WriteFolded(const ProfileData& data, const ByteSink& sink) {
  NamedStacks stacks(data);
  std::vector<Line> lines = LinesOf(data, stacks);
  const std::vector<std::string> words = WordsOf(stacks);
  SortLines(lines, stacks, RanksOf(words));

  // Rounding the running sum keeps the total true where weights are fractions
  // of a period.
  const Weight period =
      data.quantity.is_time() ? std::max<Weight>(data.period, 1) : 1;
  const Weight scale = data.quantity.scale;
  Weight sum = period / 2;
  std::string out;
  for (size_t i = 0; i < lines.size(); ++i) {
    // In this order the stacks lie all over memory.
    constexpr size_t kAhead = 4;
    const SequenceTable::Sequence soon =
        lines[std::min(i + kAhead, lines.size() - 1)].locations;
    for (size_t at = 0; at < soon.size(); at += 16)
      TICKWALK_PREFETCH(&soon[at]);
    const Line& line = lines[i];
    const Weight count = (sum + line.weight) / period - sum / period;
    sum += line.weight;
    if (count == 0) continue;
    for (const uint32_t name : stacks.Expand(line.locations))
      out += words[WordOf(name, false)];
    out.back() = ' ';
    out += count % scale == 0 ? fmt::to_string(count / scale)
                              : fmt::to_string(Amount(data, count));
    out += '\n';
    PassOnIfLarge(out, sink);
  }
  sink(out);
}

}  // namespace tickwalk::internal

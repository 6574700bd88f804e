#include "views/heap_report.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <span>

#include "analysis/heap.h"
#include "analysis/values.h"

namespace tickwalk::internal {
namespace {

std::string InBytes(double bytes) {
  constexpr const char* kUnits[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; std::abs(bytes) >= 1000 && unit + 1 < std::size(kUnits); ++unit)
    bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, kUnits[unit]);
}
std::string InBytes(Weight bytes) {
  return InBytes(static_cast<double>(bytes));
}

std::string WriteRows(const std::vector<HeapUse>& uses, size_t rows) {
  std::string out;
  for (const HeapUse& use : std::span(uses).first(std::min(uses.size(), rows)))
    out += fmt::format(
        "{:>11} ±{:>10} {:>10}  {}\n", InBytes(use.bytes), InBytes(use.error),
        use.blocks != 0 ? fmt::to_string(use.blocks) : "", use.functions);
  if (uses.size() > rows)
    out += fmt::format("{:36}and {} more\n", "", uses.size() - rows);
  return out;
}

std::string WriteTable(const char* title, const char* value,
                       const HeapTable& table, size_t rows) {
  std::string out = fmt::format(
      "\n{} ({}): {} ± {}{}\n", title, value, InBytes(table.total.bytes),
      InBytes(table.total.error),
      table.total.blocks != 0 ? fmt::format(" in {} blocks", table.total.blocks)
                              : "");
  if (table.uses.empty()) return out;
  return out +
         fmt::format("{:>11} {:>11} {:>10}  allocated in\n", "bytes", "error",
                     table.total.blocks != 0 ? "blocks" : "") +
         WriteRows(table.uses, rows);
}

}  // namespace

std::string WriteHeap(const ProfileData& data, size_t rows) {
  const ProfileData::HeapFacts& heap = data.heap;
  if (heap.interval == 0) return {};
  std::string out =
      WriteTable("Still live", kInuseSpace, WeighHeap(data, kInuseSpace),
                 rows) +
      WriteTable("At the peak", kPeakSpace, WeighHeap(data, kPeakSpace), rows) +
      WriteTable("Allocated in all", kAllocSpace, WeighHeap(data, kAllocSpace),
                 rows);
  out += heap.interval == 1
             ? "\nEvery allocation was taken.\n"
             : fmt::format(
                   "\nThese are estimates from a sample every {} on average, "
                   "each with one standard error.\n",
                   InBytes(heap.interval));
  if (heap.resident != 0)
    out += fmt::format(
        "At its largest reading, {} was resident and no file's. The live "
        "blocks then came to {}, or {:.0f}% of that.\n",
        InBytes(heap.resident), InBytes(heap.live_at_resident),
        Percent(heap.live_at_resident, heap.resident));
  out +=
      "Not seen: stacks, static data, what the allocator keeps for itself, and "
      "blocks from before sampling began.\n";
  for (const std::string& note : ListUnseenHeaps(data)) out += note + '\n';
  return out;
}

std::string WriteHeapGrowth(const ProfileData& data, const ProfileData& base,
                            size_t rows) {
  if (data.heap.interval == 0 || base.heap.interval == 0) return {};
  const HeapTable now = WeighHeap(data, kInuseSpace);
  const HeapTable earlier = WeighHeap(base, kInuseSpace);
  std::map<std::string, HeapUse> changes;
  for (const HeapUse& use : now.uses) changes[use.functions] = use;
  for (const HeapUse& use : earlier.uses) {
    HeapUse& change = changes[use.functions];
    change = {use.functions, change.bytes - use.bytes,
              std::hypot(change.error, use.error), change.blocks - use.blocks};
  }
  std::vector<HeapUse> uses;
  for (auto& [functions, change] : changes) {
    if (change.bytes != 0) uses.push_back(std::move(change));
  }
  std::ranges::stable_sort(uses, std::greater(), [](const HeapUse& use) {
    return std::abs(use.bytes);
  });
  return fmt::format(
             "\nLive bytes: {} now, and {} in the base\n{:>11} {:>11} {:>10}  "
             "allocated in\n",
             InBytes(now.total.bytes), InBytes(earlier.total.bytes), "change",
             "error", "blocks") +
         WriteRows(uses, rows);
}

}  // namespace tickwalk::internal

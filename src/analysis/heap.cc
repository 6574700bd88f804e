#include "analysis/heap.h"

#include <cmath>
#include <map>
#include <set>

#include "analysis/own_code.h"
#include "analysis/values.h"
#include "base/guarded_call.h"
#include "ledger/heap_account.h"
#include "model/origins.h"

namespace tickwalk::internal {

void DropAllocatorFrames(ProfileData& data) noexcept {
  if (data.heap.interval == 0) return;
  const auto is_new = [&](uint32_t location) {
    const std::vector<ProfileData::Line>& lines =
        data.locations[location].lines;
    return !lines.empty() &&
           data.functions[lines.back().function].name.starts_with(
               "operator new");
  };
  static_cast<void>(GuardedCall([&] {
    for (ProfileData::Sample& sample : data.samples) {
      const SequenceTable::Sequence stack = data.stacks[sample.stack];
      const auto caller =
          std::find_if_not(stack.begin(), stack.end() - 1, is_new);
      if (sample.weight == 0 && sample.ticks == 0 && caller != stack.begin())
        sample.stack = data.stacks.Intern(std::vector(caller, stack.end()));
    }
    return Status();
  }));
}

// A block of size s is sampled with the chance p, so each true byte adds s(1/p
// - 1) to the variance. A sample's blocks are taken to be of their mean size,
// which errs high.
HeapTable WeighHeap(const ProfileData& data, const char* value) {
  const bool is_churn = std::string_view(value) == kAllocSpace;
  const std::vector<Weight> bytes = WeightsOf(data, value);
  const std::vector<Weight> allocated[] = {WeightsOf(data, kAllocSpace),
                                           WeightsOf(data, kAllocObjects)};
  const std::vector<Weight> live[] = {WeightsOf(data, kInuseSpace),
                                      WeightsOf(data, kInuseObjects)};
  const OwnCode own_code(data);
  HeapTable table;
  std::map<std::string, HeapUse> by_functions;
  for (size_t i = 0; i < data.samples.size(); ++i) {
    if (bytes[i] <= 0) continue;
    const std::vector<Weight>* sizes =
        is_churn || live[1][i] <= 0 ? allocated : live;
    const double size =
        std::max(static_cast<double>(sizes[0][i]) /
                     static_cast<double>(std::max<Weight>(sizes[1][i], 1)),
                 1.0);
    const bool is_exact = data.contexts[data.samples[i].context].LabelOf(
                              ProfileData::kBlockLabel) == "mmap";
    const double variance =
        is_exact ? 0
                 : static_cast<double>(bytes[i]) * size *
                       (BlocksInSample(
                            size, static_cast<double>(data.heap.interval)) -
                        1);
    for (HeapUse* use :
         {&table.total,
          &by_functions[own_code.Describe(data.samples[i].stack, 3)]}) {
      use->bytes += bytes[i];
      use->error = std::sqrt(use->error * use->error + variance);
      if (std::string_view(value) != kPeakSpace)
        use->blocks += (is_churn ? allocated : live)[1][i];
    }
  }
  for (auto& [functions, use] : by_functions) {
    use.functions = functions;
    table.uses.push_back(std::move(use));
  }
  std::ranges::stable_sort(table.uses, std::greater(), &HeapUse::bytes);
  return table;
}

std::vector<std::string> ListUnseenHeaps(const ProfileData& data) {
  std::set<std::string> notes;
  for (const ProfileData::Function& function : data.functions) {
    if (const char* note =
            LanguageOf(static_cast<size_t>(function.origin)).unseen_heap)
      notes.emplace(note);
  }
  return {notes.begin(), notes.end()};
}

}  // namespace tickwalk::internal

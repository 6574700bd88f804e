#ifndef TICKWALK_ANALYSIS_HEAP_H_
#define TICKWALK_ANALYSIS_HEAP_H_

#include <string>
#include <vector>

#include "model/heap_values.h"

namespace tickwalk::internal {

// The C++ runtime's new calls malloc, so it is the first frame of its blocks.
// This makes its caller that. Without memory it does nothing.
void DropAllocatorFrames(ProfileData& data) noexcept;

struct HeapUse {
  std::string functions;  // The program's own, as OwnCode gives them.
  Weight bytes = 0;
  double error = 0;   // One standard error of that.
  Weight blocks = 0;  // 0 for the peak, which has no count.
};
struct HeapTable {
  HeapUse total;
  std::vector<HeapUse> uses;  // The heaviest first.
};
// `value` is one of the three that are in bytes.
HeapTable WeighHeap(const ProfileData& data, const char* value);

// A sentence for each runtime in the profile that has memory which malloc does
// not show.
std::vector<std::string> ListUnseenHeaps(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_HEAP_H_

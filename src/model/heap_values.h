#ifndef TICKWALK_MODEL_HEAP_VALUES_H_
#define TICKWALK_MODEL_HEAP_VALUES_H_

#include <algorithm>
#include <string_view>

#include "model/profile_data.h"

namespace tickwalk::internal {

// The values of a profile with a heap, in the order of its columns. They have
// samples of their own, with no other weight and no times.
inline constexpr char kAllocSpace[] = "alloc_space";
inline constexpr char kAllocObjects[] = "alloc_objects";
inline constexpr char kInuseSpace[] = "inuse_space";
inline constexpr char kInuseObjects[] = "inuse_objects";
inline constexpr char kPeakSpace[] = "peak_space";

inline bool IsHeapValue(std::string_view name) {
  return name == kAllocSpace || name == kAllocObjects || name == kInuseSpace ||
         name == kInuseObjects || name == kPeakSpace;
}
// Whether the value that the profile shows is one that tickwalk sampled from a
// heap.
inline bool ShowsHeap(const ProfileData& data) {
  return data.heap.interval != 0 && IsHeapValue(data.quantity.type);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_HEAP_VALUES_H_

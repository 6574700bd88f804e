// The parts of a text report that are about the heap. Each is empty if tickwalk
// has not sampled that.
#ifndef TICKWALK_VIEWS_HEAP_REPORT_H_
#define TICKWALK_VIEWS_HEAP_REPORT_H_

#include <string>

#include "model/profile_data.h"

namespace tickwalk::internal {

// What is still live, the peak and the churn, with `rows` functions each.
std::string WriteHeap(const ProfileData& data, size_t rows);
// How the live bytes have changed from the base.
std::string WriteHeapGrowth(const ProfileData& data, const ProfileData& base,
                            size_t rows);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_HEAP_REPORT_H_

// Text reports other than the usual one.
#ifndef TICKWALK_VIEWS_TEXT_VIEWS_H_
#define TICKWALK_VIEWS_TEXT_VIEWS_H_

#include <map>
#include <string>

#include "analysis/call_tree.h"
#include "analysis/comparison.h"
#include "analysis/filter.h"

namespace tickwalk::internal {

// The functions whose own weight changed most.
std::string WriteComparison(const Comparison& comparison, bool is_full);
// The weight of each line, by its function and number, in the functions that
// the filter accepts.
std::map<std::pair<uint32_t, uint32_t>, SelfAndTotal> WeighLines(
    const ProfileData& data, const NameFilter& is_wanted);
// The heaviest source lines of each function that the filter accepts.
std::string WriteHotLines(const ProfileData& data, const NameFilter& is_wanted);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_TEXT_VIEWS_H_

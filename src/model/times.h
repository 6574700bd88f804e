#ifndef TICKWALK_MODEL_TIMES_H_
#define TICKWALK_MODEL_TIMES_H_

#include <cstddef>

#include "model/profile_data.h"

namespace tickwalk::internal {

// Cuts in two each tick whose weight spans `time`, so that a filter by time
// gets just its own part.
void SplitTicksAt(ProfileData& data, Nanos time);

// Joins a sample's ticks that are close in time, until at most `count` are left
// or each sample has one. Weights stay exact. It allocates nothing.
void CoarsenTimes(std::vector<ProfileData::Tick>& timeline,
                  size_t count) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_TIMES_H_

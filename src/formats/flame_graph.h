#ifndef TICKWALK_FORMATS_FLAME_GRAPH_H_
#define TICKWALK_FORMATS_FLAME_GRAPH_H_

#include <string>

#include "profile/profile_data.h"

namespace tickwalk::internal {

// One page that needs no other file. With a base, it colours what changed.
std::string WriteFlameGraph(const ProfileData& data, const ProfileData* base);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_FLAME_GRAPH_H_

#ifndef TICKWALK_VIEWS_FLAME_GRAPH_H_
#define TICKWALK_VIEWS_FLAME_GRAPH_H_

#include <string>

#include "model/profile_data.h"

namespace tickwalk::internal {

// One page that needs no other file. With a base, it colours what changed,
// after multiplying the base's amounts by `base_factor`.
std::string WriteFlameGraph(const ProfileData& data, const ProfileData* base,
                            double base_factor = 1);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_FLAME_GRAPH_H_

#ifndef TICKWALK_ANALYSIS_LOCKS_H_
#define TICKWALK_ANALYSIS_LOCKS_H_

#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// Time in one place. Its texts are printable, and lists of it have the heaviest
// first.
struct LockUse {
  std::string functions;  // The program's own, as OwnCode gives them.
  // For a holder, what it was doing. For a wait with no known holder, its lock
  // or its call.
  std::string detail;
  Weight weight = 0;
};

struct LockCost {
  std::string name;  // Printable.
  Weight waited = 0;
  // The parts of that for which no stack is blamed.
  Weight unknown = 0;
  Weight free = 0;
  Weight blocking = 0;
  std::vector<LockUse> waiters;
  std::vector<LockUse> holders;
  std::vector<LockUse>
      roots;  // Where chains ended. Empty unless a holder waited for another.
};

struct WaitCosts {
  std::vector<LockCost> locks;  // Those that had a known holder come first.
  std::vector<LockUse> without_holder;
};

// For a profile that has the value `wall`, whichever it shows.
WaitCosts WeighWaits(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_LOCKS_H_

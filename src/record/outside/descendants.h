#ifndef TICKWALK_RECORD_OUTSIDE_DESCENDANTS_H_
#define TICKWALK_RECORD_OUTSIDE_DESCENDANTS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "base/clock.h"
#include "platform/linux/proc_file.h"

namespace tickwalk::internal {

// Follows a process's descendants by looking at /proc. One that starts and ends
// between two looks is missed, and so are its children.
class Descendants {
 public:
  explicit Descendants(uint64_t root) : family_{root} {}

  void Update();
  // The live ones, and the process itself.
  const std::set<uint64_t>& family() const { return family_; }

 private:
  std::set<uint64_t> family_;
  std::set<uint64_t> listed_;  // All processes, at the last listing.
  const ProcFile load_{"/proc/loadavg"};
  std::string newest_id_;
  TimePoint next_listing_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_OUTSIDE_DESCENDANTS_H_

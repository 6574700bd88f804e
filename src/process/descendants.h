#ifndef TICKWALK_PROCESS_DESCENDANTS_H_
#define TICKWALK_PROCESS_DESCENDANTS_H_

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "base/clock.h"
#include "platform/linux/proc_file.h"

namespace tickwalk::internal {

// Follows a process's descendants by looking at /proc. One that starts and ends
// between two looks is missed, and so are its children.
class Descendants {
 public:
  explicit Descendants(uint64_t root) : family_{root} {}

  void Add(uint64_t root) {
    family_.insert(root);
    next_listing_ = next_search_ = {};
    seen_.clear();
  }
  void Update();
  // Updates, and visits each but the command itself, if it is time for that.
  void Search(const std::function<void(uint64_t process)>& visit);
  TimePoint next_search() const { return next_search_; }
  void SearchSoon() { next_search_ = {}; }
  // The live ones, and the process itself.
  const std::set<uint64_t>& family() const { return family_; }

 private:
  // Adds those whose parent is in the family, or joins it with them.
  void AdoptChildren(const std::vector<uint64_t>& processes);

  std::set<uint64_t> family_;
  std::set<uint64_t> seen_;  // All processes, at the last listing or since.
  const ProcFile load_{"/proc/loadavg"};
  uint64_t newest_id_ = 0;   // The last that was given out, at the last look.
  uint64_t settled_id_ = 0;  // The same, at the look before.
  TimePoint next_listing_;
  TimePoint next_search_;
  Nanos last_search_cost_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_DESCENDANTS_H_

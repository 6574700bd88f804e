#include "record/outside/descendants.h"

#include <algorithm>
#include <utility>

#include "platform/linux/proc_file.h"
#include "record/proc_files.h"

namespace tickwalk::internal {

void Descendants::Update() {
  // The file ends with the last id given out, so it changes with each fork.
  const std::string load = load_.ReadAgain();
  const std::string newest = load.substr(load.rfind(' ') + 1);
  const TimePoint now = Clock::now();
  if (std::exchange(newest_id_, newest) == newest && now < next_listing_)
    return;
  next_listing_ = now + std::chrono::milliseconds(500);

  const std::vector<uint64_t> ids = ListIds("/proc");
  std::multimap<uint64_t, uint64_t> children;
  for (const uint64_t id : ids) {
    if (listed_.contains(id)) continue;
    if (const std::optional<TaskStatus> status = ReadProcessStatus(id))
      children.emplace(status->parent, id);
  }
  for (std::vector<uint64_t> parents(family_.begin(), family_.end());
       !parents.empty();) {
    const auto [first, end] = children.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != end; ++child) {
      if (family_.insert(child->second).second)
        parents.push_back(child->second);
    }
  }
  listed_ = {ids.begin(), ids.end()};
  std::erase_if(family_, [this](uint64_t id) { return !listed_.contains(id); });
}

}  // namespace tickwalk::internal

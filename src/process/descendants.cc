#include "process/descendants.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <utility>

#include "platform/linux/proc_file.h"
#include "process/proc_files.h"

namespace tickwalk::internal {
namespace {

// This needs no rights, and fails for the id of any but a process's first
// thread.
bool IsProcess(uint64_t id) {
  clockid_t clock = {};
  return clock_getcpuclockid(static_cast<pid_t>(id), &clock) == 0;
}

}  // namespace

void Descendants::Update() {
  // The file ends with the last id given out, so it changes with each fork.
  const std::string load = load_.ReadAgain();
  const uint64_t newest = ToNumber(load.substr(load.rfind(' ') + 1));
  // A process has its id a moment before it can be found, so ask twice.
  const uint64_t settled =
      std::exchange(settled_id_, std::exchange(newest_id_, newest));
  // Asking about each new id is far cheaper than listing all of /proc.
  constexpr uint64_t kMaxNewIds = 1024;
  const TimePoint now = Clock::now();
  if (now >= next_listing_ || newest - settled > kMaxNewIds) {
    next_listing_ = now + std::chrono::milliseconds(500);
    const std::vector<uint64_t> ids = ListIds("/proc");
    AdoptChildren(ids);
    seen_ = {ids.begin(), ids.end()};
    std::erase_if(family_, [this](uint64_t id) { return !seen_.contains(id); });
  } else if (newest != settled) {
    std::vector<uint64_t> ids;
    for (uint64_t id = settled + 1; id <= newest; ++id) {
      if (IsProcess(id)) ids.push_back(id);
    }
    AdoptChildren(ids);
    seen_.insert(ids.begin(), ids.end());
    std::erase_if(family_, [](uint64_t id) { return !IsProcess(id); });
  }
}

void Descendants::Search(const std::function<void(uint64_t process)>& visit) {
  using namespace std::chrono_literals;
  const TimePoint now = Clock::now();
  if (now < next_search_) return;
  Update();
  for (const uint64_t id : family_) {
    if (id != static_cast<uint64_t>(getpid())) visit(id);
  }
  // Among very many processes it looks less often. One slow search, such as the
  // first, is no reason to.
  const Nanos cost = std::min<Nanos>(Clock::now() - now, 2ms);
  next_search_ =
      now +
      std::max<Nanos>(
          10ms, 50 * std::min(cost, std::exchange(last_search_cost_, cost)));
}

void Descendants::AdoptChildren(const std::vector<uint64_t>& processes) {
  std::multimap<uint64_t, uint64_t> children;
  for (const uint64_t id : processes) {
    if (seen_.contains(id)) continue;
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
}

}  // namespace tickwalk::internal

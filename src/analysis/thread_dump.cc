#include "analysis/thread_dump.h"

#include <algorithm>
#include <set>

#include "analysis/activity.h"

namespace tickwalk::internal {
namespace {

using Stretch = Activity::Stretch;

class DumpMaker {
 public:
  DumpMaker(const ProfileData& data, const std::vector<LiveThread>& live)
      : data_(data), activity_(data) {
    for (const LiveThread& thread : live) live_[thread.id] = &thread;
  }

  ThreadDump Run(uint64_t process) {
    std::vector<ThreadId> wanted;
    for (const auto& [id, thread] : live_) {
      if (thread->process == process) wanted.push_back(id);
    }
    while (!wanted.empty()) {
      const ThreadId id = wanted.back();
      wanted.pop_back();
      if (dump_.threads.contains(id)) continue;
      const ThreadDump::Thread& thread = dump_.threads[id] =
          Describe(*live_.at(id));
      wanted.insert(wanted.end(), thread.holders.begin(), thread.holders.end());
    }
    FindDeadlocks();
    return std::move(dump_);
  }

 private:
  ThreadState StateOf(const Stretch& stretch) const {
    return data_.contexts[stretch.context].thread_state;
  }

  // Runnable time is written late, and with the stack of another moment.
  const Stretch* LastStretch(const Activity::History& history) const {
    const auto last =
        std::find_if(history.stretches.rbegin(), history.stretches.rend(),
                     [&](const Stretch& stretch) {
                       return StateOf(stretch) != ThreadState::kRunnable;
                     });
    return last != history.stretches.rend() ? &*last
                                            : &history.stretches.back();
  }

  std::vector<ThreadId> HoldersOf(Holder holder) const {
    std::vector<ThreadId> ids(holder.is_known() ? 1 : 0, holder.id);
    if (holder.kind == Holder::Kind::kChildren)
      ids.assign(activity_.ChildrenOf(holder.id).begin(),
                 activity_.ChildrenOf(holder.id).end());
    std::erase_if(ids, [this](ThreadId id) { return !live_.contains(id); });
    return ids;
  }

  // A wait with a timeout wakes now and then, and is stuck all the same.
  bool IsStuck(const Activity::History& history, const Stretch& last) const {
    const std::string_view lock =
        data_.contexts[last.context].LabelOf(ProfileData::kLockLabel);
    Nanos waited{};
    for (const Stretch& stretch : history.stretches) {
      if (StateOf(stretch) != ThreadState::kWaiting) continue;
      const bool is_same = stretch.stack == last.stack &&
                           data_.contexts[stretch.context].LabelOf(
                               ProfileData::kLockLabel) == lock;
      // The holder of a file is not known at once.
      if (!is_same || (stretch.holder.id != last.holder.id &&
                       (stretch.holder.is_known() || last.holder.is_thread())))
        return false;
      waited += stretch.end - stretch.begin;
    }
    return waited > data_.stats.duration / 2;
  }

  ThreadDump::Thread Describe(const LiveThread& live) {
    const Activity::History* history = activity_.Find(live.id);
    if (history == nullptr)
      return {{.thread = live.id,
               .thread_name = live.name,
               .process = live.process,
               .thread_state = ThreadState::kRunning},
              {}};
    const Stretch& last = *LastStretch(*history);
    ThreadDump::Thread thread = {data_.contexts[last.context], last.stack,
                                 HoldersOf(last.holder),
                                 !last.holder.is_thread()};
    const bool has_one_holder =
        thread.holders.size() == 1 &&
        (last.holder.kind != Holder::Kind::kProcess ||
         activity_.ThreadsOf(last.holder.id).size() == 1);
    if (has_one_holder && IsStuck(*history, last))
      stuck_on_[live.id] = thread.holders[0];
    return thread;
  }

  void FindDeadlocks() {
    std::set<ThreadId> seen;
    for (const auto& [start, unused] : stuck_on_) {
      std::vector<ThreadId> chain;
      ThreadId id = start;
      for (; stuck_on_.contains(id) && seen.insert(id).second;
           id = stuck_on_.at(id))
        chain.push_back(id);
      if (const auto again = std::ranges::find(chain, id); again != chain.end())
        dump_.deadlocks.emplace_back(again, chain.end());
    }
  }

  const ProfileData& data_;
  const Activity activity_;
  std::map<ThreadId, const LiveThread*> live_;
  std::map<ThreadId, ThreadId> stuck_on_;
  ThreadDump dump_;
};

}  // namespace

ThreadDump MakeThreadDump(const ProfileData& data, uint64_t process,
                          const std::vector<LiveThread>& live) {
  return DumpMaker(data, live).Run(process);
}

}  // namespace tickwalk::internal

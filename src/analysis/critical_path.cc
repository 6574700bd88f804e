#include "analysis/critical_path.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "analysis/activity.h"
#include "analysis/own_code.h"
#include "analysis/values.h"
#include "base/awaited.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

// Goes back in time from the end of the run. At a wait it moves to the thread
// that ended the wait, and at a thread's start to the one that started it.
class PathFinder {
 public:
  explicit PathFinder(const ProfileData& data) : data_(data), activity_(data) {}

  std::vector<ProfileData::Step> Run() {
    if (activity_.threads().empty()) return {};
    thread_ = LastThread();
    time_ = step_end_ = history().end;
    while (StepBack()) {
    }
    EndStep({});
    std::ranges::reverse(steps_);
    return std::move(steps_);
  }

 private:
  using Stretch = Activity::Stretch;
  using History = Activity::History;

  const History& history() const { return *activity_.Find(thread_); }
  uint64_t ParentOf(uint64_t process) const {
    const auto parent = data_.parents.find(process);
    return parent != data_.parents.end() ? parent->second : 0;
  }

  // Threads that are idle until the process exits end with it, so its first
  // thread is preferred, and a parent to its child.
  ThreadId LastThread() const {
    ThreadId last = std::ranges::max_element(
                        activity_.threads(), {},
                        [](const auto& entry) { return entry.second.end; })
                        ->first;
    const Nanos end = activity_.Find(last)->end;
    std::set<ThreadId> passed;
    for (uint64_t process = activity_.Find(last)->process;
         process != 0 && passed.insert(process).second;
         process = ParentOf(process)) {
      const History* first = activity_.Find(process);
      if (first != nullptr && end - first->end <= slack_) last = process;
    }
    return last;
  }

  // The last stretch of a thread to begin before `time`, or null.
  static const Stretch* StretchBefore(const History& of, Nanos time) {
    const std::span<const Stretch> later = of.After(time - Nanos(1));
    for (const Stretch& stretch :
         later.first(std::min<size_t>(later.size(), 4))) {
      if (stretch.begin < time) return &stretch;
    }
    return later.size() < of.stretches.size()
               ? &of.stretches[of.stretches.size() - later.size() - 1]
               : nullptr;
  }

  bool StepBack() {
    const Stretch* stretch = StretchBefore(history(), time_);
    if (stretch == nullptr) return MoveTo(Starter(), {});
    if (stretch->end < time_) MoveBackTo(stretch->end);
    const ProfileData::Context& context = data_.contexts[stretch->context];
    // A thread that acted at this time was not in the middle of a wait. One
    // that seems to have just begun is its next.
    const bool is_next_wait =
        stretch->end - time_ > slack_ && time_ - stretch->begin < slack_;
    if (context.thread_state == ThreadState::kWaiting && !is_next_wait) {
      const std::string_view lock = context.LabelOf(ProfileData::kLockLabel);
      if (MoveTo(Waker(*stretch), lock.empty() ? kChildName : lock))
        return true;
    }
    if (IsOffCpu(context.thread_state) || !context.is_estimated)
      by_stack_[stretch->stack] += time_ - stretch->begin;
    MoveBackTo(stretch->begin);
    return true;
  }

  void MoveBackTo(Nanos time) {
    time_ = time;
    visited_.clear();
  }

  // No thread is moved to twice at one time, so a deadlock ends the search too.
  bool MoveTo(ThreadId thread, std::string_view lock) {
    const History* next = activity_.Find(thread);
    visited_.insert(thread_);
    if (next == nullptr || next->begin >= time_ || visited_.contains(thread))
      return false;
    EndStep(lock);
    last_in_process_[history().process].push_back(thread_);
    thread_ = thread;
    return true;
  }

  ThreadId Waker(const Stretch& wait) const {
    const Holder holder = wait.holder;
    if (holder.is_thread()) return holder.id;
    if (holder.kind == Holder::Kind::kProcess) return LastToRun(holder.id);
    if (holder.kind == Holder::Kind::kChildren)
      return ChildThatEnded(wait.begin - slack_,
                            /*may_live_on=*/wait.end + slack_ >= history().end);
    // The signal of a child's end, or the end of its output, also ends these.
    const std::string_view call =
        data_.contexts[wait.context].LabelOf(ProfileData::kCallLabel);
    const bool takes_any_event = std::ranges::any_of(
        std::initializer_list<std::string_view>{"select", "poll", "sigsuspend",
                                                "sigtimedwait", "pause"},
        [call](std::string_view part) {
          return call.find(part) != std::string_view::npos;
        });
    return takes_any_event
               ? ChildThatEnded(time_ - slack_, /*may_live_on=*/false)
               : 0;
  }

  // The one whose end is nearest, and not before `earliest`. The profile can
  // end while a child runs on.
  ThreadId ChildThatEnded(Nanos earliest, bool may_live_on) const {
    ThreadId best = 0;
    Nanos least = Nanos::max();
    for (const ThreadId id : activity_.ChildrenOf(history().process)) {
      const History& child = *activity_.Find(id);
      const Nanos distance = std::chrono::abs(child.end - time_);
      if (child.begin >= time_ || child.end < earliest || distance >= least ||
          (child.end > time_ + slack_ && !may_live_on))
        continue;
      best = id;
      least = distance;
    }
    return best;
  }

  // Whichever thread of the process ended the wait must have run to do so.
  ThreadId LastToRun(uint64_t process) const {
    ThreadId best = 0;
    Nanos latest = Nanos::min();
    for (const ThreadId id : activity_.ThreadsOf(process)) {
      const Stretch* stretch = StretchBefore(*activity_.Find(id), time_);
      if (stretch == nullptr) continue;
      const bool is_asleep = data_.contexts[stretch->context].thread_state ==
                                 ThreadState::kWaiting &&
                             stretch->end > time_ + slack_;
      const Nanos ran_at =
          is_asleep ? stretch->begin : std::min(stretch->end, time_);
      if (ran_at > latest) best = id;
      latest = std::max(latest, ran_at);
    }
    return best;
  }

  // The kernel does not say which thread started another. It is taken to be the
  // one that later waited for it, or else the first.
  ThreadId Starter() {
    const auto had_begun = [this](ThreadId id) {
      return id != thread_ && activity_.Find(id) != nullptr &&
             activity_.Find(id)->begin < time_;
    };
    // A process in between may have been too short to be seen.
    std::set<uint64_t> passed;
    for (uint64_t process = history().process;
         process != 0 && passed.insert(process).second;
         process = ParentOf(process)) {
      for (std::vector<ThreadId>& later = last_in_process_[process];
           !later.empty() && process != thread_; later.pop_back()) {
        if (had_begun(later.back())) return later.back();
      }
      if (had_begun(process)) return process;
    }
    return 0;
  }

  void EndStep(std::string_view next_lock) {
    if (time_ < step_end_) {
      ProfileData::Step step = {time_,
                                step_end_,
                                history().stretches.back().context,
                                {},
                                Printable(lock_)};
      if (const Stretch* last = StretchBefore(history(), step_end_))
        step.context = last->context;
      std::map<std::string, Nanos> by_functions;
      for (const auto& [stack, time] : by_stack_)
        by_functions[own_code_.Describe(stack, 2)] += time;
      if (!by_functions.empty()) step.functions = Heaviest(by_functions).first;
      steps_.push_back(std::move(step));
    }
    by_stack_.clear();
    step_end_ = time_;
    lock_ = next_lock;
  }

  const ProfileData& data_;
  const Activity activity_;
  const OwnCode own_code_{data_};
  // Two threads' times for one event differ by up to a look each, and a process
  // takes some milliseconds to start and to end.
  const Nanos slack_ =
      3 * std::min<Nanos>(Nanos(data_.period), std::chrono::seconds(1)) +
      std::chrono::milliseconds(12);

  ThreadId thread_ = 0;
  Nanos time_{};
  std::set<ThreadId> visited_;  // At that time.
  std::map<uint64_t, std::vector<ThreadId>>
      last_in_process_;  // The threads on the path so far.
  std::vector<ProfileData::Step> steps_;
  // Of the step that is being followed back.
  Nanos step_end_{};
  std::string_view lock_;
  std::map<uint32_t, Nanos> by_stack_;
};

}  // namespace

std::vector<ProfileData::Step> FindCriticalPath(const ProfileData& data) {
  return PathFinder(data).Run();
}

}  // namespace tickwalk::internal

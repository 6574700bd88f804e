#ifndef TICKWALK_OUTSIDE_SYSTEM_TIME_H_
#define TICKWALK_OUTSIDE_SYSTEM_TIME_H_

#include <vector>

#include "outside/outside_tasks.h"

namespace tickwalk::internal {

// Finds stacks for one thread's time in the kernel, where an ordinary user gets
// no ticks. The gaps between ticks tell how much there was, but not its caller.
//
// A tick that falls due as a system call is entered or left is taken when the
// call returns, so a few ticks do show a caller. A long gap goes to the last
// such tick that itself ended a long gap, and waits for one if need be. A short
// gap goes to such a tick if one was near. Otherwise, as with page faults, it
// goes to a near tick that also ended a gap, or to the one that ends this one.
class SystemTime {
 public:
  SystemTime(ThreadId thread, Nanos period, OutsideTasks& tasks)
      : thread_(thread), period_(period), tasks_(tasks) {}

  // `gap` is the system time just before the tick, and may be zero.
  void AddTick(const WalkedStack& stack, bool follows_call, TimePoint time,
               Nanos gap);
  // Whether it is worth some cost, now, to catch the thread as a call returns.
  bool WantsCaller(TimePoint now);
  // Charges all that waits, and a gap that no tick has ended yet. That gap has
  // no frames if no tick has shown a caller or ended another gap.
  void Flush(TimePoint time, Nanos gap);

 private:
  struct Gap {
    WalkedStack near_stack;
    TimePoint end;
    Nanos length;
  };

  struct Recent {
    void Update(const WalkedStack& latest, bool is_of_this_kind);

    WalkedStack stack;
    int ticks_left = 0;  // Until it is no longer near.
  };

  void NoteLongCaller(const WalkedStack& stack);
  void ChargeWaiting();

  const ThreadId thread_;
  const Nanos period_;
  OutsideTasks& tasks_;
  Recent caller_;
  Recent gap_end_;
  WalkedStack long_caller_;
  WalkedStack last_caught_;
  std::vector<Gap> waiting_;
  TimePoint next_search_;
  int first_searches_ = 20;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_SYSTEM_TIME_H_

// What each of a thread's ticks weighs, when perf events take them from
// outside. Records of context switches tell how long it has run since the last
// one.
//
// An ordinary user gets no ticks in the kernel. The gaps between ticks tell how
// much system time there was, but not its caller, so that is estimated. A tick
// that falls due as a system call is entered or left is taken when the call
// returns, so a few ticks do show a caller. A long gap goes to the last such
// tick that itself ended a long gap, and waits for one if need be. A short gap
// goes to such a tick if one was near. Otherwise, as with page faults, it goes
// to a near tick that also ended a gap, or to the one that ends this one.
//
// Going to sleep and waking up cost tens of microseconds, and the kernel counts
// a part of that outside any record of a switch. For a thread that sleeps
// often, that part is found from its count and goes to a stack that it slept
// in. So do as many of the gaps around its sleeps.
#ifndef TICKWALK_LEDGER_RUN_ACCOUNT_H_
#define TICKWALK_LEDGER_RUN_ACCOUNT_H_

#include <memory>
#include <optional>
#include <vector>

#include "ledger/charge.h"

namespace tickwalk::internal {

struct WalkedStack;

class RunAccount {
 public:
  using Stack = std::shared_ptr<const WalkedStack>;
  struct Tick {
    Stack stack;
    uintptr_t pc = 0;
    TimePoint time = {};
    bool follows_call = false;  // A system call returns to `pc`.
    bool is_in_kernel = false;
  };
  struct Entry {
    Stack stack;  // Null if no tick has shown one.
    TimePoint end;
    Charge charge;
  };

  RunAccount(Nanos period, bool ticks_in_kernel)
      : period_(period), ticks_in_kernel_(ticks_in_kernel) {}

  // The thread has just been born, or has called exec. Its first ticks fall at
  // the same ages as in every other thread, so if it ends soon they are only an
  // estimate of its work.
  void NoteBirth() { is_young_ = true; }
  void Switch(TimePoint time, bool is_on_cpu);
  void NoteSleep(TimePoint time) { asleep_since_ = time; }
  void NoteWakeUp(TimePoint time);
  // Whether it has slept often, and is now in a sleep like the last.
  bool WantsSleepingStack(TimePoint now) const;
  // `count` is the kernel's, of its CPU time. `stack` is null if it is hidden.
  void AddSleepingStack(const Stack& stack, Nanos count, TimePoint now);
  int64_t wake_ups() const { return wake_ups_; }  // Since the last such stack.
  // The event begins a new interval then, so the next tick may be late. Returns
  // the mean time between two sleeps during the last one, or zero.
  Nanos StartInterval(TimePoint time);
  // Forgets the time before this, in which sampling was off or records were
  // lost.
  void Restart(TimePoint time);
  void AddTick(const Tick& tick);
  // The kernel holds ticks back if they come too fast. Until the next one, the
  // thread's time is unsampled, and no sign of a system call.
  void NoteThrottled() { is_throttled_ = true; }
  // Charges all the system time that is waiting for a stack.
  void Flush(TimePoint time);
  // The same, as the thread ends or calls exec.
  void End(TimePoint time);
  // The charges made since the last call. A young thread's are held back.
  std::vector<Entry> TakeEntries() {
    return is_young_ ? std::vector<Entry>() : std::exchange(entries_, {});
  }

  // All the time that it has run and that no charge has taken.
  Nanos UnsampledAt(TimePoint time) { return UnchargedAt(time) + throttled_; }
  // It counts none of the turn yet, since a later switch may show that the
  // thread was only waiting for a CPU.
  bool IsInLongCall(TimePoint time) const {
    return !is_throttled_ &&
           uncharged_ + (time - on_cpu_since_.value_or(time)) >=
               kLongGapPeriods * period_;
  }
  bool knows_long_caller() const { return long_caller_.stack != nullptr; }

 private:
  // Take a thread that is in short calls for half of its time, so that each
  // tick is missed with a chance of one in two. It misses 8 in a row less than
  // once in 250 times, so such a gap is one long call. And it ends a gap within
  // 4 ticks 15 times in 16, so after that it is doing something else.
  static constexpr int kLongGapPeriods = 8;
  static constexpr int kNearTicks = 4;
  // From then on, a tick's place is out by an eighth of the thread's time at
  // most.
  static constexpr int kYoungTicks = 8;
  // A walk then costs about a tenth of what those wake-ups did.
  static constexpr int64_t kWakeUpsPerWalk = 16;

  struct Recent {
    void Update(const Stack& latest, bool is_of_this_kind);

    Stack stack;
    int ticks_left = 0;  // Until it is no longer near.
  };

  // How long it has run since the last charge.
  Nanos UnchargedAt(TimePoint time);
  void AddGap(const Tick& tick, TimePoint end, Nanos gap);
  void ChargeWaiting();

  Nanos period_;
  bool ticks_in_kernel_;
  std::optional<TimePoint> on_cpu_since_;
  Nanos uncharged_{};  // Before that.
  bool is_young_ = false;
  int64_t ticks_ = 0;
  std::optional<TimePoint> new_interval_at_;
  Nanos seen_before_interval_{};
  int64_t wake_ups_in_interval_ = 0;
  std::optional<TimePoint> asleep_since_;
  Nanos last_sleep_{};
  int64_t wake_ups_ = 0;
  int64_t turns_ = 0;  // On a CPU, since the last sleeping stack.
  bool has_slept_since_tick_ = false;
  Nanos seen_{};                 // All its time between switches.
  std::optional<Nanos> unseen_;  // The last count, less `seen_` at that time.
  Stack sleeper_;
  Nanos sleepers_share_{};  // Of the gaps to come.
  bool is_throttled_ = false;
  Nanos throttled_{};
  Recent caller_;
  Recent gap_end_;
  Tick long_caller_;
  Tick last_caught_;
  std::vector<Entry>
      waiting_;  // Long gaps, each with a stack that was near it.
  std::vector<Entry> entries_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_RUN_ACCOUNT_H_

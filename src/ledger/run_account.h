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

  void Switch(TimePoint time, bool is_on_cpu);
  // Forgets the time before this, in which sampling was off or records were
  // lost.
  void Restart(TimePoint time);
  void AddTick(const Tick& tick);
  // The kernel holds ticks back if they come too fast. Until the next one, the
  // thread's time is unsampled, and no sign of a system call.
  void NoteThrottled() { is_throttled_ = true; }
  // Charges all the system time that is waiting for a stack.
  void Flush(TimePoint time);
  // The charges that those two have made.
  std::vector<Entry> TakeEntries() { return std::exchange(entries_, {}); }

  // All the time that it has run and that no charge has taken.
  Nanos UnsampledAt(TimePoint time) { return UnchargedAt(time) + throttled_; }
  bool IsInLongCall(TimePoint time) {
    return !is_throttled_ && UnchargedAt(time) >= kLongGapPeriods * period_;
  }
  bool knows_long_caller() const { return long_caller_.stack != nullptr; }

 private:
  // Take a thread that is in short calls for half of its time, so that each
  // tick is missed with a chance of one in two. It misses 8 in a row less than
  // once in 250 times, so such a gap is one long call. And it ends a gap within
  // 4 ticks 15 times in 16, so after that it is doing something else.
  static constexpr int kLongGapPeriods = 8;
  static constexpr int kNearTicks = 4;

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

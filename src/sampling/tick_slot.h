#ifndef TICKWALK_SAMPLING_TICK_SLOT_H_
#define TICKWALK_SAMPLING_TICK_SLOT_H_

#include <cstdint>

#include "base/node_table.h"
#include "platform/interrupt.h"
#include "tickwalk/register_state.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// Joins one thread to one receiver of its ticks.
//
// The sender adds to `due_` and interrupts the thread. The handler there finds
// the slot, moves it from idle to running, takes what is due and calls the
// receiver. Close moves it from idle to free, so it waits for a running call
// and prevents any later one. Slots are never freed, only reused, so a late
// tick finds nothing worse than a slot that is not its own.
class TickSlot {
 public:
  // `periods` is the sum of what Send was given since the last call, and may be
  // 0. Returns whether the tick was its own.
  using Receiver = bool (*)(void* data, const Interruption& tick,
                            uintptr_t periods) noexcept;

  // Throws std::bad_alloc.
  static TickSlot* Open(ThreadId thread, int signal, Receiver receiver,
                        void* data);
  // Returns whether a tick was sent and never taken.
  bool Close() noexcept;

  // False if the thread is gone.
  bool Send(uintptr_t periods);
  bool has_due() const { return due_.load(std::memory_order_relaxed) != 0; }

  // An InterruptHandler.
  static bool Deliver(const Interruption& interruption) noexcept;
  // For a forked child, which has none of the threads.
  static void AbandonAll() noexcept;

  TickSlot* next = nullptr;  // NodeTable links its nodes by this.

 private:
  enum State : uintptr_t { kFree, kFilling, kIdle, kRunning };

  bool Move(State from, State to);
  bool Run(const Interruption& interruption);

  AtomicWord state_{kFree};
  AtomicWord thread_{0};
  AtomicWord due_{0};
  // Sends since a tick was last taken. Only the sender uses it.
  uintptr_t unanswered_ = 0;
  // Written while filling, read while running.
  int signal_ = 0;
  Receiver receiver_ = nullptr;
  void* data_ = nullptr;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_TICK_SLOT_H_

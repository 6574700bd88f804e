#include "sampling/tick_slot.h"

#include <bit>
#include <chrono>
#include <new>
#include <thread>

#include "base/compiler.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

constinit NodeTable<TickSlot, 512> slots;

}  // namespace

bool TickSlot::Move(State from, State to) {
  uintptr_t expected = from;
  return state_.compare_exchange_strong(expected, to,
                                        std::memory_order_acq_rel);
}

TickSlot* TickSlot::Open(ThreadId thread, int signal, Receiver receiver,
                         void* data) {
  TickSlot* slot = slots.Acquire(thread, [](TickSlot& candidate) {
    return candidate.Move(kFree, kFilling);
  });
  if (slot == nullptr) throw std::bad_alloc();
  slot->thread_.store(static_cast<uintptr_t>(thread),
                      std::memory_order_relaxed);
  slot->due_.store(0, std::memory_order_relaxed);
  slot->signal_ = signal;
  slot->receiver_ = receiver;
  slot->data_ = data;
  slot->state_.store(kIdle, std::memory_order_release);
  return slot;
}

bool TickSlot::Close() noexcept {
  // Sleeps, since the handler's thread may have the lower priority.
  while (!Move(kIdle, kFilling))
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  const bool undelivered = has_due();
  state_.store(kFree, std::memory_order_release);
  return undelivered;
}

bool TickSlot::Send(uintptr_t periods) {
  const ThreadId thread = thread_.load(std::memory_order_relaxed);
  const bool was_due = due_.fetch_add(periods, std::memory_order_release) != 0;
  unanswered_ = was_due ? unanswered_ + 1 : 0;
  // One waiting signal delivers all that is due, and more would fill the queue.
  // The host may have discarded it, though, so look for it ever more seldom.
  if (was_due && IsQueuedSignal(signal_) &&
      (!std::has_single_bit(unanswered_) ||
       QueryThreadActivity(thread, signal_).has_signal_pending))
    return true;
  if (Interrupt(thread, signal_)) return true;
  due_.store(0, std::memory_order_relaxed);
  return false;
}

TICKWALK_HOT bool TickSlot::Run(const Interruption& interruption) {
  const auto is_addressee = [&] {
    return thread_.load(std::memory_order_relaxed) == interruption.thread;
  };
  if (!is_addressee() || !Move(kIdle, kRunning)) return false;
  // The slot may have been reused between those two steps.
  const bool was_due = is_addressee() && signal_ == interruption.signal &&
                       receiver_(data_, interruption, due_.exchange(0));
  state_.store(kIdle, std::memory_order_release);
  return was_due;
}

TICKWALK_HOT bool TickSlot::Deliver(const Interruption& interruption) noexcept {
  bool was_due = false;
  slots.Find(interruption.thread, [&](TickSlot& slot) {
    was_due |= slot.Run(interruption);
    return false;
  });
  return was_due;
}

void TickSlot::AbandonAll() noexcept {
  slots.ForEach([](TickSlot& slot) { slot.state_.store(kFree); });
}

}  // namespace tickwalk::internal

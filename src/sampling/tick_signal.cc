#include "sampling/tick_signal.h"

#include <atomic>
#include <mutex>

#include "platform/dynamic_library.h"
#include "platform/fork_local.h"
#include "platform/interrupt.h"
#include "sampling/tick_slot.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {
namespace {

constinit Immortal<ForkLocal<std::mutex>> mutex;

}  // namespace

Status AcquireTickSignal(int signal) {
  PrepareModules();
  PinOwnModule();
  static constinit std::atomic<bool> resets_after_fork{false};
  if (!resets_after_fork.exchange(true)) {
    CallInForkedChild([] {
      TickSlot::AbandonAll();
      ResetInterrupts();
    });
  }
  const std::lock_guard lock(mutex.value.Get());
  return EnableInterrupts(signal, TickSlot::Deliver);
}

void ReleaseTickSignal(int signal, bool undelivered) noexcept {
  const std::lock_guard lock(*mutex.value.Peek());
  DisableInterrupts(signal, undelivered);
}

}  // namespace tickwalk::internal

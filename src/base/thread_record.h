#ifndef TICKWALK_BASE_THREAD_RECORD_H_
#define TICKWALK_BASE_THREAD_RECORD_H_

#include <cstdint>

#include "base/address.h"
#include "base/counter_clock.h"
#include "base/node_table.h"
#include "base/scope_stack.h"

namespace tickwalk::internal {

// What a walk needs to know about a registered thread. Only that thread writes
// it, or another one while it is suspended.
struct ThreadRecord {
  AddressRange stack;
  // The stack is known to be mapped from here to its end. Below lies space that
  // is not mapped yet, or that the host has made a guard zone.
  AtomicWord mapped_from{0};
  ScopeStack scopes;
  uintptr_t id = 0;  // The system's.
  uintptr_t spans_begun = 0;
  CounterClock span_clock;
  // Not 0 while it passes on a span. See sampling/span_listeners.cc.
  AtomicWord is_ending_span{0};
  // These two are set by RegisterThread.
  AddressRange signal_stack;
  void (*at_exit)(ThreadRecord&) = nullptr;
  // What the outer steps of its last walk loaded. Only a hint.
  struct RecentStep {
    uint16_t pc_bits;     // The lowest ones.
    uint16_t stack_line;  // In cache lines, from the stack's end.
  };
  uint16_t recent_count = 0;
  RecentStep recent_steps[64] = {};
};

// `key` is any non-zero word that tells live threads apart, and `id` is the
// system's. A thread adds and removes only its own record.
ThreadRecord* AddThreadRecord(uintptr_t key, uintptr_t id,
                              AddressRange stack) noexcept;
void RemoveThreadRecord(uintptr_t key) noexcept;
// For a forked child, in which the other threads are gone and this one has a
// new id.
void RemoveOtherThreadRecords(uintptr_t key, uintptr_t id) noexcept;
// Signal-safe: uses no thread-local storage, whose first use may allocate.
ThreadRecord* FindThreadRecord(uintptr_t key) noexcept;
// Calls `pause` until each thread but the one with that key has been seen not
// to be passing on a span.
void WaitForThreadsEndingSpans(uintptr_t key,
                               void (*pause)() noexcept) noexcept;
// For another thread, whose record may pass to a new thread at any moment.
const ThreadRecord* FindThreadRecordById(uintptr_t id) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_THREAD_RECORD_H_

// A thread's open scopes, innermost last.
//
// Only the thread itself writes them, and a tick reads them between any two of
// its instructions. A record is filled in first and then covered by `depth`, so
// a compiler fence is all the ordering needed. Records live apart from the
// native stack: a longjmp leaves some stale, but none dangling.
#ifndef TICKWALK_BASE_SCOPE_STACK_H_
#define TICKWALK_BASE_SCOPE_STACK_H_

#include <atomic>
#include <cstdint>

#include "base/address.h"
#include "base/node_table.h"
#include "tickwalk/scopes.h"
#include "tickwalk/vm_state.h"

namespace tickwalk::internal {

struct ScopeRecord {
  enum class Kind : uint8_t {
    kState,
    kEntry,
    kExit,
    kCallback,
    kInterpretedFrame,
    kInterpreter,
    kSimulator,
    kLabel,
    kSpan  // Its subject is a label too.
  };

  Kind kind;
  VmState state;  // kNone if it leaves the state alone.
  // Not 0 if the scope object is on the thread's own stack, at `position`, and
  // begins with this word for as long as it lives.
  uintptr_t token;
  uintptr_t position;            // An address in the frame that made it.
  const volatile void* subject;  // The function, or the host's object.
  uintptr_t return_slot;  // The fields below are 0 except in an exit from
                          // generated code.
  uintptr_t sp;
  uintptr_t fp;
  uintptr_t label_size;
};

struct ScopeStack {
  // Opens a scope on the calling thread. Not signal-safe.
  static void Enter(Scope* scope, uintptr_t callers_sp,
                    const ScopeRecord& content) noexcept;

  // The same, for labels or a span in the form of SampleLabels.
  static void EnterText(Scope* scope, uintptr_t callers_sp,
                        ScopeRecord::Kind kind, const char* text,
                        size_t size) noexcept;
  // For a scope that is not opened at all.
  static void Skip(Scope* scope) { scope->stack_ = nullptr; }

  // Whether a longjmp has left the record behind. `sp` is the thread's, and all
  // of its stack from there up is readable. Signal-safe.
  static bool IsStale(const ScopeRecord& record, uintptr_t sp) {
    return record.token != 0 && (record.position < sp ||
                                 LoadForeign(record.position) != record.token);
  }

  std::atomic<ScopeRecord*> records{nullptr};
  AtomicWord depth{0};
  uintptr_t capacity = 0;
  uintptr_t last_token = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_SCOPE_STACK_H_

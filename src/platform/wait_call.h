// What the arguments of a waiting thread's system call mean. Not signal-safe.
#ifndef TICKWALK_PLATFORM_WAIT_CALL_H_
#define TICKWALK_PLATFORM_WAIT_CALL_H_

#include <cstddef>
#include <cstdint>

#include "base/awaited.h"
#include "base/memory_reader.h"
#include "platform/thread_wait.h"

namespace tickwalk::internal {

struct WaitCall {
  enum class Kind : uint8_t {
    kOther,
    kFutex,
    kOwnedFutex,  // By the kernel's own rule, it holds its owner's id.
    kChild,
    kFile,
  };
  // The parts of a futex that has an owner.
  static constexpr uint32_t kOwnerMask = 0x3fffffff;
  static constexpr uint32_t kHasWaiters = 0x80000000;

  Kind kind = Kind::kOther;
  uintptr_t futex = 0;
  uint32_t expected = 0;   // The futex's value when the wait began.
  bool is_shared = false;  // Other processes may use the futex too.
  bool is_plain = false;   // It is the futex call's simplest kind of wait.
  uint32_t child = 0;      // Or 0 for any.
  Awaited file;
};

// For a thread of any process, whose memory `read` reads. It never touches a
// file system, which could hang.
WaitCall DecodeWaitCall(ThreadId thread, const ThreadWait& wait,
                        const MemoryReader& read);

// Offsets in glibc's locks, from its headers.
struct LockLayout {
  struct {
    size_t word, owner, users, kind;
  } mutex;
  struct {
    size_t readers, phase_futex, writers_futex, writer;
  } shared_lock;
};
// Null in a build for another C library.
const LockLayout* GlibcLockLayout();

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_WAIT_CALL_H_

#include "sampling/library_locks.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "arch/native.h"

namespace tickwalk::internal {
namespace {

// These values are glibc's own, and are not in its headers.
constexpr uint32_t kMutexStateMask =
    (1U << 19) - 1;  // A priority ceiling is above it.
constexpr uint32_t kContendedMutex = 2;
constexpr uint32_t kMutexKindMask = 0x3ff;
constexpr uint32_t kRobustKind = 16;
constexpr uint32_t kCeilingKind = 64;
constexpr uint32_t kWriterAndWaiters = 3;
constexpr uint32_t kReadersAndWaiters = 2;
constexpr uint32_t kWritePhaseAndLocked = 3;

// The start of a lock, copied in one call so that its fields fit together.
class LockCopy {
 public:
  LockCopy(const MemoryReader& read, uintptr_t address)
      : size_(read(address, bytes_, sizeof bytes_)) {}

  bool Has(size_t offset) const { return offset + sizeof(uint32_t) <= size_; }
  uint32_t operator[](size_t offset) const {
    uint32_t value = 0;
    if (Has(offset)) std::memcpy(&value, bytes_ + offset, sizeof value);
    return value;
  }

 private:
  char bytes_[32] = {};
  size_t size_;
};

Holder OwnerOrNobody(uint32_t id) {
  return id != 0 ? Holder::Thread(id) : Holder::Nobody();
}

Holder OwnerOfMutex(const LockCopy& lock) {
  const auto& at = GlibcLockLayout()->mutex;
  const uint32_t word = lock[at.word];
  const uint32_t kind = lock[at.kind];
  if (!lock.Has(at.kind) || (kind & ~kMutexKindMask) != 0) return {};
  if ((kind & kRobustKind) != 0)
    return OwnerOrNobody(word & WaitCall::kOwnerMask);
  const uint32_t state =
      (kind & kCeilingKind) != 0 ? word & kMutexStateMask : word;
  if (state > kContendedMutex) return {};
  if (state == 0 || lock[at.owner] == 0) return Holder::Nobody();
  if (lock[at.users] == 0) return {};
  // With a thread asleep on it, a mutex that shows no waiters has been released
  // and taken again.
  return {lock[at.owner], state == kContendedMutex
                              ? Holder::Kind::kThread
                              : Holder::Kind::kBriefThread};
}

// Readers leave no trace of who they are.
Holder WriterOfSharedLock(const LockCopy& lock) {
  const auto& at = GlibcLockLayout()->shared_lock;
  const bool is_written =
      (lock[at.readers] & kWritePhaseAndLocked) == kWritePhaseAndLocked &&
      lock[at.phase_futex] <= kWriterAndWaiters &&
      lock[at.writers_futex] <= kWriterAndWaiters;
  return is_written ? Holder::Thread(lock[at.writer]) : Holder();
}

}  // namespace

Holder LibraryLock::ReadHolder(const MemoryReader& read) const {
  if (kind == Kind::kOwnerless) return {};
  const LockCopy lock(read, address);
  if (kind == Kind::kMutex) return OwnerOfMutex(lock);
  if (kind == Kind::kSharedLock) return WriterOfSharedLock(lock);
  return lock.Has(0) ? OwnerOrNobody(lock[0] & WaitCall::kOwnerMask) : Holder();
}

LockFunctions::LockFunctions(const SymbolFinder& find,
                             const AddressSpace& space) {
  constexpr std::pair<const char*, Call> kFunctions[] = {
      {"pthread_mutex_lock", Call::kMutex},
      {"pthread_mutex_timedlock", Call::kMutex},
      {"pthread_mutex_clocklock", Call::kMutex},
      {"pthread_cond_wait", Call::kCondition},
      {"pthread_cond_timedwait", Call::kCondition},
      {"pthread_cond_clockwait", Call::kCondition},
      {"pthread_rwlock_rdlock", Call::kRead},
      {"pthread_rwlock_timedrdlock", Call::kRead},
      {"pthread_rwlock_clockrdlock", Call::kRead},
      {"pthread_rwlock_wrlock", Call::kWrite},
      {"pthread_rwlock_timedwrlock", Call::kWrite},
      {"pthread_rwlock_clockwrlock", Call::kWrite},
      {"pthread_join", Call::kJoin},
      {"pthread_timedjoin_np", Call::kJoin},
      {"pthread_clockjoin_np", Call::kJoin},
      {"thrd_join", Call::kJoin}};
  // Only glibc has these: the first as a library, and the second when it is
  // linked statically.
  if (GlibcLockLayout() == nullptr ||
      (find("__pthread_register_cancel").empty() &&
       find("__libc_setup_tls").empty()))
    return;
  for (const auto& [name, call] : kFunctions) {
    for (const uintptr_t address : find(name)) Add(space, address, call);
  }
}

// A function that ends in a jump leaves no frame, so its targets stand for it.
void LockFunctions::Add(const AddressSpace& space, uintptr_t address,
                        Call call) {
  IndexedModule storage;
  const IndexedModule* module = space.FindModule(address, &storage);
  if (module == nullptr) return;
  const AddressRange function = module->FindFunction(address);
  functions_.push_back({function, call});
  MemoryView code = module->CodeView(address);
  for (uintptr_t pc = function.begin; function.Contains(pc);) {
    FrameTracker unused;
    const Flow flow = Cpu::Step(code, pc, unused);
    const bool is_jump =
        flow.kind == Flow::Kind::kJump || flow.kind == Flow::Kind::kBranch;
    if (is_jump && !function.Contains(flow.target))
      functions_.push_back({module->FindFunction(flow.target), call});
    if (flow.next <= pc) break;
    pc = flow.next;
  }
}

LockFunctions::Call LockFunctions::FindCall(
    std::span<void* const> frames) const {
  // glibc has at most this many frames of its own inside a call.
  constexpr size_t kMaxDepth = 6;
  for (void* const frame : frames.first(std::min(frames.size(), kMaxDepth))) {
    for (const Function& function : functions_) {
      if (function.code.Contains(ToAddress(frame) - 1)) return function.call;
    }
  }
  return Call::kOther;
}

// The value that the futex was expected to have tells which field of a lock it
// is, and rules out a lock of glibc's own that is taken inside the same call.
LibraryLock LockFunctions::Identify(const WaitCall& call,
                                    std::span<void* const> frames) const {
  using Kind = LibraryLock::Kind;
  if (call.kind == WaitCall::Kind::kOwnedFutex)
    return {Kind::kOwnedFutex, call.futex};
  const uint32_t expected = call.expected;
  const bool is_contended = (expected & kMutexStateMask) == kContendedMutex ||
                            (expected & WaitCall::kHasWaiters) != 0;
  const LockLayout* layout = GlibcLockLayout();
  switch (FindCall(frames)) {
    case Call::kMutex:
      if (is_contended) return {Kind::kMutex, call.futex};
      break;
    case Call::kCondition:
      // It takes its mutex again before it returns. Otherwise it waits in one
      // of two futexes that lie together.
      if (is_contended && call.is_plain) return {Kind::kMutex, call.futex};
      return {Kind::kOwnerless, AlignDown(call.futex, 2 * sizeof(uint32_t))};
    case Call::kRead:
      return {Kind::kSharedLock,
              call.futex - (expected == kWriterAndWaiters
                                ? layout->shared_lock.phase_futex
                                : layout->shared_lock.readers)};
    case Call::kWrite:
      return {Kind::kSharedLock,
              call.futex - (expected == kReadersAndWaiters
                                ? layout->shared_lock.phase_futex
                                : layout->shared_lock.writers_futex)};
    case Call::kJoin:
      if (call.is_shared) return {Kind::kThreadEnd, call.futex};
      break;
    case Call::kOther:
      break;
  }
  return {Kind::kOwnerless, call.futex};
}

}  // namespace tickwalk::internal

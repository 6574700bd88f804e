#include "platform/signal_stack.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>

#include "base/guarded_call.h"
#include "platform/fork_local.h"
#include "platform/memory.h"
#include "platform/posix/errno_saver.h"

namespace tickwalk::internal {
namespace {

// The host's own SA_ONSTACK handlers and a Sampler's callback run here too.
// Only the pages that are touched cost memory.
constexpr uintptr_t kSize = uintptr_t{256} << 10;

uintptr_t GuardSize() { return static_cast<uintptr_t>(sysconf(_SC_PAGESIZE)); }

stack_t CurrentSignalStack() {
  stack_t current = {};
  MarkInitialized(&current, sizeof current);
  sigaltstack(nullptr, &current);
  return current;
}

bool SetSignalStack(AddressRange range, int flags) {
  stack_t stack = {};
  MarkInitialized(&stack, sizeof stack);
  stack.ss_sp = ToPointer(range.begin);
  stack.ss_size = range.size();
  stack.ss_flags = flags;
  return sigaltstack(&stack, nullptr) == 0;
}

// A process may have only so many mappings, so stacks are cut from blocks that
// double in size. A stack whose thread has ended waits for the next thread.
class StackPool {
 public:
  AddressRange Take() {
    const std::lock_guard lock(mutex);
    // The host's limits may leave room for a small block only.
    if (free_.empty() &&
        !AddBlock(std::clamp<size_t>(count_, 1, kMaxInBlock)) && !AddBlock(1))
      return {};
    const AddressRange stack = free_.back();
    free_.pop_back();
    return stack;
  }
  void GiveBack(AddressRange stack) noexcept {
    const std::lock_guard lock(mutex);
    free_.push_back(stack);  // There is room for all.
  }
  std::vector<AddressRange> blocks() {
    const std::lock_guard lock(mutex);
    return blocks_;
  }

  std::mutex mutex;

 private:
  // A 32-bit host has little address space to spare.
  static constexpr size_t kMaxInBlock = kWordSize == 8 ? 1024 : 16;

  bool AddBlock(size_t stacks) {
    free_.reserve(count_ + stacks);
    blocks_.reserve(blocks_.size() + 1);
    const uintptr_t guard = GuardSize();
    const size_t size = stacks * (guard + kSize);
    void* memory =
        mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED) return false;
    const AddressRange block = {ToAddress(memory), ToAddress(memory) + size};
    AdviseSignalStacks(block, guard + kSize);
    if (mprotect(ToPointer(block.begin + guard), size - guard,
                 PROT_READ | PROT_WRITE) != 0) {
      munmap(memory, size);
      return false;
    }
    blocks_.push_back(block);
    count_ += stacks;
    for (uintptr_t end = block.end; end != block.begin; end -= guard + kSize)
      free_.push_back({end - kSize, end});
    return true;
  }

  std::vector<AddressRange> blocks_;
  std::vector<AddressRange> free_;
  size_t count_ = 0;
};

constinit Immortal<StackPool> pool;

[[gnu::constructor(101)]] void KeepForkOutOfThePool() {
  CallAroundFork([] { pool.value.mutex.lock(); },
                 [] { pool.value.mutex.unlock(); });
}

// The kernel notes it in each signal's context, which spares a system call.
// OpenBSD's context has no such field.
stack_t SignalStackIn(const auto* context) {
  if constexpr (requires { context->uc_stack; }) {
    if (context != nullptr) return context->uc_stack;
  }
  return CurrentSignalStack();
}

}  // namespace

AddressRange AttachSignalStack() noexcept {
  const ErrnoSaver errno_saver;
  if ((CurrentSignalStack().ss_flags & SS_DISABLE) == 0) return {};
  const AddressRange stack = ValueOrEmpty([] { return pool.value.Take(); });
  if (stack.empty() || SetSignalStack(stack, 0)) return stack;
  pool.value.GiveBack(stack);
  return {};
}

void DetachSignalStack(AddressRange stack) noexcept {
  const ErrnoSaver errno_saver;
  // The host may have put its own in place since.
  if (stack.empty() || (ToAddress(CurrentSignalStack().ss_sp) == stack.begin &&
                        !SetSignalStack(stack, SS_DISABLE)))
    return;
  pool.value.GiveBack(stack);
}

std::vector<AddressRange> ListSignalStackBlocks() {
  return pool.value.blocks();
}

TICKWALK_HOT TICKWALK_NOINLINE bool HasRoomForWalk(AddressRange own,
                                                   const void* context,
                                                   bool has_guest) noexcept {
  const uintptr_t needed = (has_guest ? 2 : 1) * kMinPageSize;
  const uintptr_t sp = TICKWALK_CALLERS_SP();
  if (own.Contains(sp)) return sp - own.begin >= needed;
  const stack_t alternate =
      SignalStackIn(static_cast<const ucontext_t*>(context));
  if (const uintptr_t room = sp - ToAddress(alternate.ss_sp);
      room < alternate.ss_size)
    return room >= needed;
  // A probe for each page, so that none skips over a guard page.
  return IsReadable(sp - kMinPageSize) &&
         (!has_guest || IsReadable(sp - needed));
}

}  // namespace tickwalk::internal

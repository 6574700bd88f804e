// The owners of the C library's locks. Not signal-safe.
#ifndef TICKWALK_SAMPLING_LIBRARY_LOCKS_H_
#define TICKWALK_SAMPLING_LIBRARY_LOCKS_H_

#include <functional>
#include <span>
#include <vector>

#include "base/holder.h"
#include "base/memory_reader.h"
#include "platform/wait_call.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {

// A futex of glibc's, with what it is a part of.
struct LibraryLock {
  enum class Kind : uint8_t {
    kOwnerless,
    kOwnedFutex,
    kMutex,
    kSharedLock,
    kThreadEnd
  };

  // With the id that the thread has inside its process. Memory that no longer
  // looks like such a lock has no known holder.
  Holder ReadHolder(const MemoryReader& read) const;

  Kind kind = Kind::kOwnerless;
  uintptr_t address = 0;
};

// The code of glibc's functions that wait for a lock. A futex does not say what
// it is, so the memory around it is believed only if one of those made the
// call.
class LockFunctions {
 public:
  // Gives the address of each version of a function.
  using SymbolFinder = std::function<std::vector<uintptr_t>(const char* name)>;

  // It stays empty for any other C library.
  LockFunctions(const SymbolFinder& find, const AddressSpace& space);

  // `frames` are the waiting thread's, innermost first.
  LibraryLock Identify(const WaitCall& call,
                       std::span<void* const> frames) const;

 private:
  enum class Call : uint8_t {
    kOther,
    kMutex,
    kCondition,
    kRead,
    kWrite,
    kJoin
  };
  struct Function {
    AddressRange code;
    Call call;
  };

  void Add(const AddressSpace& space, uintptr_t address, Call call);
  Call FindCall(std::span<void* const> frames) const;

  std::vector<Function> functions_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_LIBRARY_LOCKS_H_

#ifndef TICKWALK_BASE_HOLDER_H_
#define TICKWALK_BASE_HOLDER_H_

#include <cstdint>

namespace tickwalk::internal {

// Whom a waiting thread waits for.
struct Holder {
  enum class Kind : uint8_t {
    kUnknown,
    kNobody,  // The lock is free, and the thread that is next has yet to run.
    kThread,
    // A thread that had the lock at a look nearby, but perhaps not throughout.
    kBriefThread,
    kProcess,   // One of its threads.
    kChildren,  // Any child of this process.
  };

  static Holder Thread(uint64_t id) {
    return id != 0 ? Holder{static_cast<uint32_t>(id), Kind::kThread}
                   : Holder();
  }
  static Holder Nobody() { return {0, Kind::kNobody}; }

  bool operator==(const Holder&) const = default;
  bool is_known() const { return kind >= Kind::kThread; }
  bool is_thread() const {
    return kind == Kind::kThread || kind == Kind::kBriefThread;
  }

  uint32_t id = 0;
  Kind kind = Kind::kUnknown;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_HOLDER_H_

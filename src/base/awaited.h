#ifndef TICKWALK_BASE_AWAITED_H_
#define TICKWALK_BASE_AWAITED_H_

#include <cstdint>
#include <string>

namespace tickwalk::internal {

// What a thread waits for. All but the name can be copied as bytes.
struct AwaitedFacts {
  enum class Kind : uint8_t {
    kNothing,   // Nothing that anyone holds, as in a sleep.
    kVariable,  // A lock in memory, at `address`.
    kNamed,     // A thread's end, a child or a runtime's lock.
    // The holder of these has the file open, or its other end. They have the
    // name that the kernel shows for the descriptor.
    kPipe,
    kSocket,
    kWholeFileLock,
    kRangeLock,
  };

  bool is_of_file() const { return kind >= Kind::kPipe; }

  Kind kind = Kind::kNothing;
  uint8_t is_write = 0;  // It waits to write, or for an exclusive lock.
  uint64_t address = 0;  // For a range lock, its first byte.
  uint64_t last_byte = 0;
};

// The names of two kinds of wait that are not for one thing in particular.
inline constexpr char kJoinName[] = "join";
inline constexpr char kChildName[] = "child";

struct Awaited : AwaitedFacts {
  std::string name;  // Empty for a variable.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_AWAITED_H_

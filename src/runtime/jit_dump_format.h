// The jitdump format's numbers. Values are in the writer's own byte order.
#ifndef TICKWALK_RUNTIME_JIT_DUMP_FORMAT_H_
#define TICKWALK_RUNTIME_JIT_DUMP_FORMAT_H_

#include <cstdint>

namespace tickwalk::internal::jit_dump {

inline constexpr uint32_t kMagic = 0x4a695444;
inline constexpr uint32_t kHeaderSize = 40;
// In the header's flags: times are a CPU's counter, not the monotonic clock.
inline constexpr uint64_t kCounterTimes = 1;

// A record starts with its kind, its whole size and its time.
inline constexpr uint32_t kRecordHeaderSize = 16;
enum class RecordKind : uint32_t {
  kLoad,
  kMove,
  kDebugInfo,
  kClose,
  kUnwindingInfo
};

}  // namespace tickwalk::internal::jit_dump

#endif  // TICKWALK_RUNTIME_JIT_DUMP_FORMAT_H_

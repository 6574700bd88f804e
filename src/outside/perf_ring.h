#ifndef TICKWALK_OUTSIDE_PERF_RING_H_
#define TICKWALK_OUTSIDE_PERF_RING_H_

#include <linux/perf_event.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "platform/posix/descriptor.h"

namespace tickwalk::internal {

// An event that ticks by a thread's CPU time, or with `type`
// PERF_COUNT_SW_DUMMY one that never does. Its records have the command's own
// clock.
perf_event_attr SoftwareEvent(uint64_t type);
// Empty, with errno set, on failure. A `thread` of 0 is the calling one.
Descriptor OpenPerfEvent(const perf_event_attr& event, uint64_t thread,
                         int cpu);

// Memory that the events of one CPU write their records to.
class PerfRing {
 public:
  // Null, with errno set, on failure. The size is a power of two.
  static std::unique_ptr<PerfRing> Open(int cpu, size_t size);
  // The same, for the records of that event.
  static std::unique_ptr<PerfRing> Map(Descriptor event, size_t size);
  PerfRing() = default;
  ~PerfRing();
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;

  // Starts the ring's own event. Each tick then ends the command's wait.
  bool EnableAndWakeCommand() const;

  // Has the event write here. False, with errno set, on failure.
  bool Connect(const Descriptor& event) const;

  // The oldest record, or empty. It is valid until Pop.
  std::string_view Front();
  void Pop();
  // Whether the ring was full after the record last popped, so that the next
  // ones may be lost. The kernel tells of a loss only when it next writes here,
  // which may be never.
  bool is_at_gap() const { return !gaps_.empty() && gaps_.front() == tail_; }

  // One more thread may look at the records, without taking them.
  struct Onlooker {
    uint64_t position = 0;
    std::vector<uint64_t> joined;
  };
  // The last sample that it has not seen, or empty. Once that has been popped,
  // its bytes may change.
  std::string_view NewestSample(Onlooker& onlooker) const;
  // It is readable after each sample.
  int descriptor() const { return owner_.number(); }

 private:
  perf_event_header HeaderAt(uint64_t position) const;
  std::string_view RecordAt(uint64_t position,
                            std::vector<uint64_t>& joined) const;

  Descriptor owner_;
  perf_event_mmap_page* control_ = nullptr;
  const char* data_ = nullptr;
  size_t size_ = 0;
  uint64_t tail_ = 0;
  std::deque<uint64_t> gaps_;  // Where the head was whenever the ring was full.
  std::string_view front_;
  std::vector<uint64_t> joined_;  // A record that wraps around the ring's end.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_PERF_RING_H_

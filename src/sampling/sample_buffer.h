// Records from any number of signal handlers to one reader, in memory that the
// caller supplies and that processes may share.
//
//   [ header | claim, ring | claim, ring | ... ]
//
// A writer takes the first ring that is unclaimed and has room, for one record.
// So the memory touched follows the backlog and not the number of threads, and
// a writer that is preempted or killed holds up no other. A claim is taken with
// acquire and given back with release, which makes a ring's writers one after
// another. Nobody waits: with no ring to be had, the loss is counted.
//
// The reader trusts nothing in the memory, since a program can overwrite it.
#ifndef TICKWALK_SAMPLING_SAMPLE_BUFFER_H_
#define TICKWALK_SAMPLING_SAMPLE_BUFFER_H_

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

#include "base/clock.h"
#include "base/hash.h"
#include "base/node_table.h"
#include "ledger/tick_interval.h"
#include "sampling/lost_spans.h"
#include "sampling/ring.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// A view: copies share the memory. All but Drain and ReleaseClaims is
// signal-safe and thread-safe.
class SampleBuffer {
 public:
  struct Shape {
    // Enough for a writer on each CPU, and for many that are preempted.
    static Shape For(size_t max_record_size, unsigned cpus) {
      return {32 + 4 * cpus, static_cast<uint32_t>(std::bit_ceil(std::max(
                                 4 * max_record_size, size_t{128} << 10)))};
    }
    size_t stride() const { return kClaimSize + Ring::kHeaderSize + capacity; }
    size_t bytes() const { return sizeof(Header) + rings * stride(); }

    uint32_t rings = 0;
    uint32_t capacity = 0;  // Of each: a power of two.
  };

  // Set by the reader: whether writers should take samples.
  enum class State : uint32_t { kOpen, kPaused, kClosed };

  // `memory` is aligned for a word. It starts as zeros, or with a call of
  // Clear.
  SampleBuffer(std::byte* memory, Shape shape)
      : header_(reinterpret_cast<Header*>(memory)), shape_(shape) {}

  // Touches only the headers. Nothing else may use the buffer meanwhile.
  void Clear() const {
    new (header_) Header{};
    for (uint32_t index = 0; index < shape_.rings; ++index)
      std::fill_n(PlaceOf(index), kClaimSize + Ring::kHeaderSize, std::byte{});
  }

  State state() const { return header_->state.load(std::memory_order_relaxed); }
  void set_state(State state) const { header_->state.store(state); }

  // Set by a reader in another process, which cannot reach the writers' timers.
  // Each thread then stops its own, at its next tick.
  bool stops_timers() const {
    return header_->stops_timers.load(std::memory_order_relaxed) != 0;
  }
  void StopTimers() const { header_->stops_timers.store(1); }

  // Tells the ticks that the reader has attached from any others. 0 is none.
  // Early ticks have the number after it.
  int attacher_tag() const { return header_->attacher_tag.load(); }
  void set_attacher_tag(int tag) const { header_->attacher_tag.store(tag); }
  // That of a thread's perf event. It is the period if another thread has taken
  // the slot. The slot's place and its upper half together give the thread's
  // id.
  TickInterval IntervalOf(ThreadId thread) const {
    const uint32_t slot = IntervalSlot(thread).load(std::memory_order_relaxed);
    if (slot >> 16 != thread / kIntervalSlots + 1) return {};
    return {static_cast<uint8_t>(slot >> 8), static_cast<uint8_t>(slot)};
  }
  void SetInterval(ThreadId thread, TickInterval interval) const {
    IntervalSlot(thread).store(
        static_cast<uint32_t>((thread / kIntervalSlots + 1) << 16 |
                              ThreadId{interval.number} << 8 |
                              interval.carried),
        std::memory_order_relaxed);
  }
  // Whether the reader would give a new thread its ticks at once.
  bool welcomes_threads() const {
    return header_->welcomes_threads.load() != 0;
  }
  void set_welcomes_threads(bool is_so) const {
    header_->welcomes_threads.store(is_so ? 1 : 0);
  }

  // How much of a new thread's CPU time usually passes before its event counts
  // it. Of two threads that note it at once, one may be lost.
  Nanos welcome_delay() const {
    return Nanos(header_->welcome_delay_ns.load(std::memory_order_relaxed));
  }
  void NoteWelcomeDelay(Nanos delay) const {
    // Small steps lead to the median. The mean would be pulled up by ticks that
    // never came, and by a reader that was held up.
    constexpr Nanos kStep = std::chrono::microseconds(4);
    constexpr Nanos kLongest = std::chrono::microseconds(250);
    const Nanos known = welcome_delay();
    const Nanos next =
        std::clamp(known + (delay > known ? kStep : -kStep), Nanos(), kLongest);
    header_->welcome_delay_ns.store(static_cast<uint32_t>(next.count()),
                                    std::memory_order_relaxed);
  }

  // Which of the rings a writer may use.
  enum class Share : bool {
    kAll,
    // For records that come in floods. They leave the first half to ticks, and
    // each thread starts at a ring of its own, so that few meet.
    kHalf,
  };
  // Calls `fill` with room for `max_size` bytes. It returns how many it used,
  // or 0 to write nothing. False if there is no room.
  template <typename Fill>
  bool Write(ThreadId writer, size_t max_size, Fill&& fill,
             Share share = Share::kAll) const {
    const uint32_t first = share == Share::kHalf ? shape_.rings / 2 : 0;
    uint32_t index = first != 0 ? first + static_cast<uint32_t>(writer) %
                                              (shape_.rings - first)
                                : 0;
    for (uint32_t tries = shape_.rings - first; tries > 0;
         --tries, index = index + 1 < shape_.rings ? index + 1 : first) {
      std::atomic<uint32_t>& claim = ClaimOf(index);
      uint32_t unclaimed = 0;
      if (!claim.compare_exchange_strong(unclaimed,
                                         static_cast<uint32_t>(writer),
                                         std::memory_order_acquire))
        continue;
      NoteUse(index);
      Ring ring = RingAt(index);
      std::byte* record = ring.Reserve(max_size);
      if (const size_t size = record != nullptr ? fill(record) : 0)
        ring.Commit(size);
      claim.store(0, std::memory_order_release);
      if (record != nullptr) return true;
    }
    return false;
  }

  void CountLoss(Nanos weight) const {
    RingAt(0).CountLoss(static_cast<uint32_t>(weight.count() / 1000));
  }
  Ring::Loss TakeLoss() const { return RingAt(0).TakeLoss(); }

  void CountHeapLoss(bool is_of_free) const {
    (is_of_free ? header_->lost_frees : header_->lost_allocations).fetch_add(1);
  }
  uint32_t TakeHeapLoss(bool is_of_free) const {
    std::atomic<uint32_t>& count =
        is_of_free ? header_->lost_frees : header_->lost_allocations;
    return count.load() != 0 ? count.exchange(0) : 0;
  }

  // The CPU time of the agents' own threads, which the kernel counts as their
  // hosts'.
  void CountOwnTime(std::chrono::microseconds time) const {
    header_->own_time_us.fetch_add(static_cast<uint32_t>(time.count()));
  }
  Nanos TakeOwnTime() const {
    return std::chrono::microseconds(header_->own_time_us.exchange(0));
  }

  LostSpans& lost_spans() const { return header_->lost_spans; }

  // Writers note here which libraries they have described to the reader.
  AtomicWord& DescribedSlot(uintptr_t identity) const {
    return header_->described[MixHash(0, identity) % kDescribedSlots];
  }

  template <typename Visitor>
  void Drain(Visitor&& visit) const {
    for (uint32_t index = 0; index < rings_used(); ++index)
      RingAt(index).Drain(visit);
  }

  // Frees the rings of writers that were killed in the middle of a record.
  template <typename Predicate>
  void ReleaseClaims(Predicate&& is_gone) const {
    for (uint32_t index = 0; index < rings_used(); ++index) {
      uint32_t writer = ClaimOf(index).load();
      if (writer != 0 && is_gone(writer))
        ClaimOf(index).compare_exchange_strong(writer, 0);
    }
  }

 private:
  static constexpr size_t kClaimSize = 64;
  static constexpr size_t kDescribedSlots = 256;

  static constexpr size_t kIntervalSlots = 256;
  struct Header {
    AtomicWord described[kDescribedSlots];
    std::atomic<uint32_t> intervals[kIntervalSlots];
    LostSpans lost_spans;
    std::atomic<State> state;
    std::atomic<uint32_t> rings_used;
    std::atomic<int32_t> attacher_tag;
    std::atomic<uint32_t> stops_timers;
    std::atomic<uint32_t> welcomes_threads;
    std::atomic<uint32_t> welcome_delay_ns;
    std::atomic<uint32_t> lost_allocations;
    std::atomic<uint32_t> lost_frees;
    std::atomic<uint32_t> own_time_us;
    std::byte own_cache_line[28];
  };

  std::atomic<uint32_t>& IntervalSlot(ThreadId thread) const {
    return header_->intervals[thread % kIntervalSlots];
  }
  std::byte* PlaceOf(uint32_t index) const {
    return reinterpret_cast<std::byte*>(header_ + 1) + index * shape_.stride();
  }
  std::atomic<uint32_t>& ClaimOf(uint32_t index) const {
    return *reinterpret_cast<std::atomic<uint32_t>*>(PlaceOf(index));
  }
  Ring RingAt(uint32_t index) const {
    return Ring({PlaceOf(index) + kClaimSize, shape_.stride() - kClaimSize});
  }
  uint32_t rings_used() const {
    return std::min(header_->rings_used.load(), shape_.rings);
  }
  void NoteUse(uint32_t index) const {
    uint32_t used = header_->rings_used.load(std::memory_order_relaxed);
    while (used <= index &&
           !header_->rings_used.compare_exchange_weak(used, index + 1)) {
    }
  }

  Header* header_;
  Shape shape_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLE_BUFFER_H_

#ifndef TICKWALK_OUTSIDE_INHERITED_EVENTS_H_
#define TICKWALK_OUTSIDE_INHERITED_EVENTS_H_

#include <map>
#include <memory>
#include <random>
#include <vector>

#include "ledger/tick_interval.h"
#include "outside/perf_ring.h"
#include "sampling/sampling_plan.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Perf events on other processes' threads, which the threads and processes that
// those start inherit. They send no signal, and end with the command.
class InheritedEvents {
 public:
  static constexpr uint32_t kShortCopy = 16 << 10;

  // Makes the rings, or says what is in the way.
  Status Open(const SamplingOptions& plan, bool wants_kernel_frames);
  // A thread that is gone is no failure.
  Status Attach(uint64_t thread, bool may_copy_less, bool* is_gone);

  // Closes the events whose thread, and all that inherited them, have ended.
  void CloseEnded();

  // Only privilege allows that.
  bool ticks_in_kernel() const { return ticks_in_kernel_; }
  // Records of tasks, mappings and context switches go on regardless.
  void SetSampling(bool is_on);
  bool is_sampling() const { return is_sampling_; }
  // The kernel copies as much as a record holds, unless the stack ends first.
  void SetShortCopies(bool is_on);

  // Returns whether its event is due for another interval: see TickInterval.
  // Only a thread that was attached can have one. Those that it starts inherit
  // it for life.
  bool CountTick(uint64_t thread, size_t cpu_index);
  void ChangeInterval(uint64_t thread, size_t cpu_index, Nanos burst);

  // Gives the thread one more tick, in a ring of its own, as soon as it is
  // found in user code. The search slows it down until the ring is destroyed.
  // Null on failure.
  std::unique_ptr<PerfRing> TickSoon(uint64_t thread) const;

  // Samples have rings of their own, so that they crowd out nothing else.
  const std::vector<std::unique_ptr<PerfRing>>& rings() const { return rings_; }
  static bool IsForSamples(size_t ring) { return ring % 2 == 0; }
  // The CPUs that have rings. An index of a CPU is its place here.
  const std::vector<int>& cpus() const { return cpus_; }
  static size_t CpuIndexOf(size_t ring) { return ring / 2; }
  const PerfRing& SampleRing(size_t cpu_index) const {
    return *rings_[2 * cpu_index];
  }
  // How many samples each CPU's ring holds at least.
  size_t capacity() const { return ring_size_ >> 16; }

 private:
  struct Events {
    Descriptor tasks;
    Descriptor long_copies;
    Descriptor short_copies;  // It may be empty.
    uint32_t ticks = 0;
  };

  bool OpenRings(size_t size);
  void Switch(const Events& events) const;

  perf_event_attr sample_event_ = {};
  std::vector<int> cpus_;
  std::vector<std::unique_ptr<PerfRing>> rings_;  // Two for each of those.
  size_t ring_size_ = 0;
  // By thread and index of the CPU. An ended thread's may still be inherited.
  std::multimap<std::pair<uint64_t, size_t>, Events> events_;
  Nanos period_{};
  std::minstd_rand random_{SeedFromClock()};
  bool ticks_in_kernel_ = false;
  bool is_sampling_ = false;
  bool has_short_copies_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_INHERITED_EVENTS_H_

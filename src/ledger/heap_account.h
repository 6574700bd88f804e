#ifndef TICKWALK_LEDGER_HEAP_ACCOUNT_H_
#define TICKWALK_LEDGER_HEAP_ACCOUNT_H_

#include <functional>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/clock.h"
#include "base/heap_block.h"

namespace tickwalk::internal {

// How many allocations of that size one sample stands for: the inverse of the
// chance that a block is sampled.
double BlocksInSample(double size, double interval);

// Turns sampled allocations and frees into each site's values. A site is a
// stack with its thread and labels. News may come out of order, so it takes
// effect only in Settle. An Add that throws has added nothing.
class HeapAccount {
 public:
  using Site = uint32_t;
  struct Values {
    double alloc_space = 0;
    double alloc_objects = 0;
    double inuse_space = 0;
    double inuse_objects = 0;
    double peak_space = 0;
  };
  struct Point {
    TimePoint time;
    double live_bytes = 0;  // Of all processes: the most since the last point.
  };

  // A site is of one process.
  void AddAllocation(uint64_t process, TimePoint time, const HeapBlock& block,
                     Site site);
  void AddFree(uint64_t process, TimePoint time, uint64_t id, uint64_t bytes);
  // Its blocks so far are gone, or their fate is unknown. 0 stands for every
  // process.
  void AddClearing(uint64_t process, TimePoint time);
  // Its blocks are still live at the end of this window, and leave the curve.
  void AddExit(uint64_t process, TimePoint time);
  // For all news before `time`.
  void Settle(TimePoint time);

  double LiveBytesOf(uint64_t process) const;
  // Those of this window so far. A site that has none is left out.
  std::map<Site, Values> ListValues() const;
  const std::vector<Point>& curve() const { return curve_; }
  // Starts the next window, without the processes that `has_ended` accepts.
  // Returns the sites that are still needed.
  std::unordered_set<Site> StartWindow(
      const std::function<bool(uint64_t process)>& has_ended);

 private:
  static constexpr Nanos kShortestStep = std::chrono::microseconds(100);

  struct News {
    enum class Kind : uint8_t { kAllocation, kFree, kClearing, kExit };
    Kind kind;
    uint64_t process;
    TimePoint time;
    HeapBlock block = {};
    Site site = 0;
  };
  struct Block {
    Site site;
    bool is_fleeting;
    uint64_t bytes;  // That are left.
    double count;    // Of the blocks that it stands for.
  };
  struct SiteState {
    Values values;
    uint64_t live_blocks = 0;
    bool has_changed = false;  // Since the last peak.
  };
  struct Heap {
    std::unordered_map<uint64_t, Block> blocks;
    std::unordered_map<uint64_t, uint64_t>
        early_frees;  // Bytes, by the id of a block that is yet to come.
    std::unordered_map<Site, SiteState> sites;
    std::vector<Site> changed_sites;
    double live = 0;  // Without fleeting blocks.
    double peak = 0;
    TimePoint cleared_at;
    bool has_exited = false;
  };

  void Allocate(Heap& heap, const News& news, bool is_fleeting);
  void Free(Heap& heap, uint64_t id, uint64_t bytes);
  void Change(Heap& heap, const Block& block, double bytes, int blocks);
  void Clear(Heap& heap, TimePoint time);
  void Plot(TimePoint time);

  std::vector<News> pending_;
  std::map<uint64_t, Heap> heaps_;
  double live_ = 0;  // Of the processes that have not exited.
  std::vector<Point> curve_;
  Nanos step_ = kShortestStep;  // Between two of its points.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_HEAP_ACCOUNT_H_

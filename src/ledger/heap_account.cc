#include "ledger/heap_account.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/hash.h"

namespace tickwalk::internal {

// With an interval of 1 every block is taken.
double BlocksInSample(double size, double interval) {
  return interval <= 1 || size <= 0 ? 1 : -1 / std::expm1(-size / interval);
}

void HeapAccount::AddAllocation(uint64_t process, TimePoint time,
                                const HeapBlock& block, Site site) {
  pending_.push_back({News::Kind::kAllocation, process, time, block, site});
}
void HeapAccount::AddFree(uint64_t process, TimePoint time, uint64_t id,
                          uint64_t bytes) {
  pending_.push_back({News::Kind::kFree, process, time, {id, bytes}});
}
void HeapAccount::AddClearing(uint64_t process, TimePoint time) {
  pending_.push_back({News::Kind::kClearing, process, time});
}
void HeapAccount::AddExit(uint64_t process, TimePoint time) {
  pending_.push_back({News::Kind::kExit, process, time});
}

// The peak is the moment at which the estimate is highest. A small block that
// is freed at once would make its own moment the peak, and then count as a
// whole interval. So such blocks count in a peak, but have no say in when it
// is.
void HeapAccount::Settle(TimePoint time) {
  constexpr Nanos kFleeting = std::chrono::milliseconds(1);
  std::ranges::stable_sort(pending_, {}, &News::time);
  const auto key_of = [](const News& news) {
    return MixHash(MixHash(0, news.process), news.block.id);
  };
  std::unordered_map<uint64_t, TimePoint> freed_at;
  for (const News& news : pending_) {
    if (news.kind == News::Kind::kFree) freed_at[key_of(news)] = news.time;
  }
  // If one of them throws it is not tried again, so that nothing counts twice.
  struct Done {
    ~Done() { all.erase(all.begin(), all.begin() + count); }
    std::vector<News>& all;
    std::ptrdiff_t count = 0;
  } done = {pending_};
  for (const News& news : pending_) {
    if (news.time >= time) break;
    ++done.count;
    if (news.process == 0) {
      for (auto& [process, heap] : heaps_) Clear(heap, news.time);
      continue;
    }
    if (news.kind >= News::Kind::kClearing && !heaps_.contains(news.process))
      continue;
    Heap& heap = heaps_[news.process];
    if (news.kind == News::Kind::kAllocation) {
      const auto freed = freed_at.find(key_of(news));
      Allocate(
          heap, news,
          freed != freed_at.end() && freed->second - news.time < kFleeting &&
              news.block.size < news.block.interval && news.block.interval > 1);
    }
    if (news.kind == News::Kind::kFree)
      Free(heap, news.block.id, news.block.size);
    if (news.kind == News::Kind::kClearing) Clear(heap, news.time);
    if (news.kind == News::Kind::kExit && !std::exchange(heap.has_exited, true))
      live_ -= heap.live;
    Plot(news.time);
  }
}

void HeapAccount::Allocate(Heap& heap, const News& news, bool is_fleeting) {
  const auto size = static_cast<double>(news.block.size);
  const Block block = {
      news.site, is_fleeting, news.block.size,
      BlocksInSample(size, static_cast<double>(news.block.interval))};
  Values& values = heap.sites[news.site].values;
  values.alloc_space += size * block.count;
  values.alloc_objects += block.count;
  const auto freed = heap.early_frees.extract(news.block.id);
  if (news.block.is_followed == 0 || news.time < heap.cleared_at ||
      !heap.blocks.emplace(news.block.id, block).second)
    return;
  Change(heap, block, size, 1);
  if (freed) Free(heap, news.block.id, freed.mapped());
  if (heap.live <= heap.peak) return;
  heap.peak = heap.live;
  for (const Site site : heap.changed_sites) {
    SiteState& state = heap.sites.at(site);
    state.values.peak_space = state.values.inuse_space;
    state.has_changed = false;
  }
  heap.changed_sites.clear();
}

void HeapAccount::Free(Heap& heap, uint64_t id, uint64_t bytes) {
  // A free can be read one poll before its block, and no sooner. Any older ones
  // are of blocks that have been forgotten.
  constexpr size_t kMaxEarlyFrees = 1 << 18;
  const auto found = heap.blocks.find(id);
  if (found == heap.blocks.end()) {
    if (heap.early_frees.size() == kMaxEarlyFrees)
      std::erase_if(heap.early_frees, [id](const auto& entry) {
        return entry.first + kMaxEarlyFrees / 2 < id ||
               entry.first > id + kMaxEarlyFrees / 4;
      });
    heap.early_frees[id] += bytes;
    return;
  }
  Block& block = found->second;
  bytes = std::min(bytes, block.bytes);
  block.bytes -= bytes;
  Change(heap, block, -static_cast<double>(bytes), block.bytes == 0 ? -1 : 0);
  if (block.bytes == 0) heap.blocks.erase(found);
}

// A site with no block left has exactly 0, whatever the rounding.
void HeapAccount::Change(Heap& heap, const Block& block, double bytes,
                         int blocks) {
  SiteState& state = heap.sites.at(block.site);
  state.live_blocks += static_cast<uint64_t>(blocks);
  Values& values = state.values;
  values.inuse_space =
      state.live_blocks != 0 ? values.inuse_space + bytes * block.count : 0;
  values.inuse_objects =
      state.live_blocks != 0 ? values.inuse_objects + blocks * block.count : 0;
  if (!block.is_fleeting) heap.live += bytes * block.count;
  if (!block.is_fleeting && !heap.has_exited) live_ += bytes * block.count;
  if (!state.has_changed) heap.changed_sites.push_back(block.site);
  state.has_changed = true;
}

void HeapAccount::Clear(Heap& heap, TimePoint time) {
  while (!heap.blocks.empty())
    Free(heap, heap.blocks.begin()->first, UINT64_MAX);
  heap.early_frees.clear();
  heap.cleared_at = time;
  heap.has_exited = false;
}

void HeapAccount::Plot(TimePoint time) {
  constexpr size_t kMaxPoints = 1000;
  // The last point is the present value, and the one before it the most in its
  // step.
  const Point now = {time, std::max(live_, 0.0)};
  if (curve_.size() >= 2 && time - curve_[curve_.size() - 2].time < step_) {
    Point& highest = curve_[curve_.size() - 2];
    highest.live_bytes = std::max(highest.live_bytes, now.live_bytes);
    curve_.back() = now;
    return;
  }
  curve_.insert(curve_.end(), 2, now);
  if (curve_.size() <= kMaxPoints) return;
  step_ *= 2;
  size_t kept = 0;
  for (size_t i = 2; i < curve_.size(); i += 2) {
    if (curve_[i].time - curve_[kept].time < step_) {
      curve_[kept].live_bytes =
          std::max(curve_[kept].live_bytes, curve_[i].live_bytes);
    } else {
      curve_[kept += 2] = curve_[i];
    }
    curve_[kept + 1] = curve_[i + 1];
  }
  curve_.resize(kept + 2);
}

double HeapAccount::LiveBytesOf(uint64_t process) const {
  const auto heap = heaps_.find(process);
  return heap != heaps_.end() ? std::max(heap->second.live, 0.0) : 0;
}

std::map<HeapAccount::Site, HeapAccount::Values> HeapAccount::ListValues()
    const {
  std::map<Site, Values> all;
  for (const auto& [process, heap] : heaps_) {
    for (const auto& [site, state] : heap.sites) {
      if (state.values.alloc_objects > 0 || state.values.peak_space > 0 ||
          state.live_blocks != 0)
        all[site] = state.values;
    }
  }
  return all;
}

std::unordered_set<HeapAccount::Site> HeapAccount::StartWindow(
    const std::function<bool(uint64_t process)>& has_ended) {
  std::erase_if(heaps_,
                [&](const auto& entry) { return has_ended(entry.first); });
  live_ = 0;
  for (auto& [process, heap] : heaps_) {
    std::erase_if(heap.sites, [](const auto& entry) {
      return entry.second.live_blocks == 0;
    });
    for (auto& [site, state] : heap.sites) {
      const Values& values = state.values;
      state = {
          {0, 0, values.inuse_space, values.inuse_objects, values.inuse_space},
          state.live_blocks};
    }
    heap.changed_sites.clear();
    heap.peak = heap.live;
    if (!heap.has_exited) live_ += heap.live;
  }
  const TimePoint last = curve_.empty() ? TimePoint() : curve_.back().time;
  curve_.clear();
  step_ = kShortestStep;
  Plot(last);
  std::unordered_set<Site> needed;
  for (const News& news : pending_) needed.insert(news.site);
  for (const auto& [process, heap] : heaps_) {
    for (const auto& [site, state] : heap.sites) needed.insert(site);
  }
  return needed;
}

}  // namespace tickwalk::internal

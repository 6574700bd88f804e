#include "session/heap_book.h"

#include <fmt/format.h>

#include <cmath>

#include "base/guarded_call.h"
#include "model/heap_values.h"
#include "model/text.h"
#include "platform/memory.h"
#include "session/sample_labels.h"

namespace tickwalk::internal {
namespace {

template <typename T>
void AppendBytes(std::string& key, std::span<const T> items) {
  key.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

size_t FootprintOf(const std::string& key) { return 2 * key.size() + 512; }
Weight Rounded(double value) {
  return std::llround(std::clamp(value, 0.0, 1e17));
}

}  // namespace

HeapAccount::Site HeapBook::SiteOf(const BlockAllocated& allocation) {
  using namespace std::string_literals;
  SampleTaken sample = *allocation.sample;
  // With their ids, each span would have sites of its own.
  const std::string labels = WithoutSpanIds(sample.labels);
  sample.labels = labels;
  const auto make_key = [&] {
    const uint64_t numbers[] = {sample.process,
                                sample.exec,
                                sample.thread,
                                sample.frames.size(),
                                sample.libraries.size(),
                                sample.labels.size(),
                                static_cast<uint64_t>(sample.end),
                                static_cast<uint64_t>(sample.vm_state),
                                static_cast<uint64_t>(allocation.block.kind)};
    key_.clear();
    AppendBytes<uint64_t>(key_, numbers);
    AppendBytes(key_, sample.frames);
    AppendBytes(key_, sample.libraries);
    key_.append(sample.labels).append(sample.guest_frames);
  };
  make_key();
  if (bytes_ > memory_limit_ && !ids_.contains(key_)) {
    warnings_.emplace(
        "the heap has too many distinct stacks for the memory limit, so some "
        "blocks have none. Use a longer heap interval");
    sample = {.process = sample.process,
              .exec = sample.exec,
              .time = sample.time,
              .charge = {}};
    make_key();
  }
  if (const auto known = ids_.find(key_); known != ids_.end())
    return known->second;

  const BlockKind kind = allocation.block.kind;
  const std::string kind_label =
      kind == BlockKind::kAllocator
          ? ""
          : ProfileData::kBlockLabel + "\0"s +
                (kind == BlockKind::kMapping ? "mmap" : "arena") + '\0';
  Site& site =
      sites_[next_site_] = {sample,
                            target_.ProgramOf(sample.process, sample.exec),
                            {sample.frames.begin(), sample.frames.end()},
                            {sample.kinds, sample.kinds + sample.frames.size()},
                            {sample.libraries.begin(), sample.libraries.end()},
                            std::string(sample.labels) + kind_label,
                            std::string(sample.guest_frames),
                            {}};
  site.sample.program = &site.program;
  site.sample.frames = site.frames;
  site.sample.kinds = site.kinds.data();
  site.sample.libraries = site.libraries;
  site.sample.labels = site.labels;
  site.sample.guest_frames = site.guest_frames;
  site.sample.thread_name = {};
  site.sample.updates_stats = false;
  ids_.emplace(key_, next_site_);
  bytes_ += FootprintOf(key_);
  return next_site_++;
}

uint32_t HeapBook::Place(Site& site) {
  if (!site.place) site.place = place_(site.sample);
  return *site.place;
}

uint32_t HeapBook::Add(const BlockAllocated& allocation) {
  const HeapAccount::Site site = SiteOf(allocation);
  const uint32_t place = Place(sites_.at(site));
  processes_.try_emplace(allocation.sample->process);
  if (allocation.block.is_followed == 0)
    warnings_.insert(fmt::format(
        "a process had more than the limit of {} sampled blocks or 32768 "
        "mappings live, or no memory to follow more. The rest count as "
        "allocated, but not as live or in the peak. Use a longer heap interval",
        kMaxLiveBlocks));
  account_.AddAllocation(allocation.sample->process, allocation.sample->time,
                         allocation.block, site);
  return place;
}

std::string HeapBook::ProgramName(const HeapChanged& change) {
  const std::string path = target_.ProgramOf(change.process, change.exec)->path;
  return path.empty() ? "the program" : BaseName(path);
}

void HeapBook::Add(const HeapChanged& change) {
  if (change.news == HeapNews::kFreed)
    return account_.AddFree(change.process, change.time, change.id,
                            change.bytes);
  if (change.news == HeapNews::kStartedPastMalloc)
    lasting_warnings_.insert(
        ProgramName(change) +
        " has an allocator linked into it, or a sanitizer's, so its malloc and "
        "new are not sampled. Link the allocator as a "
        "shared library, or call RecordAllocation from it");
  if (change.news == HeapNews::kStartedWithoutWrappers)
    lasting_warnings_.insert(
        ProgramName(change) +
        " lacks tickwalk's heap library, so only its calls of RecordAllocation "
        "are sampled. Link tickwalk::heap, or "
        "under `record` leave LD_PRELOAD as it is");
  if (change.news == HeapNews::kAbandoned)
    warnings_.insert("sampling the heap of " + ProgramName(change) +
                     " had to stop, so none of its blocks counts as live");
  processes_[change.process].read_at = TimePoint::min();
  // A start for a process that is known follows an exec, which frees
  // everything.
  account_.AddClearing(change.process, change.time);
}

void HeapBook::Add(const HeapRecordsLost& loss) {
  if (loss.allocations != 0)
    warnings_.emplace(
        "some heap samples were lost while tickwalk could not read them, so "
        "the totals are too low");
  if (loss.frees == 0) return;
  warnings_.emplace(
      "some frees were lost while tickwalk could not read them, so no block "
      "from before then counts as live");
  account_.AddClearing(0, Clock::now());
}

void HeapBook::ReadResidentMemory(TimePoint now, Nanos max_age) {
  for (auto& [id, process] : processes_) {
    if (process.read_at > now - max_age) continue;
    const uint64_t resident = ResidentBytes(id);
    process.read_at = resident != 0 ? now : TimePoint::max();
    if (resident <= process.resident) continue;
    process.resident = resident;
    process.live_then = account_.LiveBytesOf(id);
  }
}

// A record is written a moment after its time. The margin also lets the account
// see the free of a fleeting block.
void HeapBook::Poll(TimePoint round_start) {
  account_.Settle(round_start - std::chrono::milliseconds(2));
  ReadResidentMemory(round_start, std::chrono::milliseconds(50));
}

void HeapBook::PlaceSites() {
  account_.Settle(TimePoint::max());
  ReadResidentMemory(Clock::now(), Nanos());
  for (const auto& [site, values] : account_.ListValues())
    Place(sites_.at(site));
}

HeapBook::Columns HeapBook::MakeColumns(
    size_t samples, std::optional<TimePoint> start_of_times,
    std::vector<std::string>* warnings) const {
  using Values = HeapAccount::Values;
  constexpr std::tuple<const char*, const char*, double Values::*> kColumns[] =
      {{kAllocSpace, "bytes", &Values::alloc_space},
       {kAllocObjects, "count", &Values::alloc_objects},
       {kInuseSpace, "bytes", &Values::inuse_space},
       {kInuseObjects, "count", &Values::inuse_objects},
       {kPeakSpace, "bytes", &Values::peak_space}};
  const std::map<HeapAccount::Site, Values> all = account_.ListValues();
  Columns columns = {{}, {static_cast<int64_t>(interval_)}};
  for (const auto& [name, unit, member] : kColumns) {
    columns.values.push_back({{name, unit}, std::vector<Weight>(samples)});
    for (const auto& [site, values] : all)
      columns.values.back().weights[sites_.at(site).place.value_or(0)] +=
          Rounded(values.*member);
  }
  for (const auto& [id, process] : processes_) {
    columns.facts.resident += static_cast<int64_t>(process.resident);
    columns.facts.live_at_resident += Rounded(process.live_then);
  }
  if (start_of_times) {
    for (const HeapAccount::Point& point : account_.curve())
      columns.facts.live_bytes.emplace_back(
          std::max<Nanos>(point.time - *start_of_times, Nanos()),
          Rounded(point.live_bytes));
  }
  warnings->insert(warnings->end(), lasting_warnings_.begin(),
                   lasting_warnings_.end());
  warnings->insert(warnings->end(), warnings_.begin(), warnings_.end());
  if (all.empty())
    warnings->push_back(fmt::format(
        "no allocation was sampled. That is likely if less than about {} bytes "
        "were allocated: a heap interval of 1 shows every block",
        3 * interval_));
  return columns;
}

void HeapBook::StartWindow() noexcept {
  warnings_.clear();
  for (auto& [id, site] : sites_) site.place.reset();
  std::erase_if(processes_, [this](const auto& entry) {
    return target_.HasEnded(entry.first);
  });
  for (auto& [id, process] : processes_) process = {};
  // Without memory, sites are kept that are no longer needed.
  static_cast<void>(GuardedCall([this] {
    const std::unordered_set<HeapAccount::Site> needed = account_.StartWindow(
        [this](uint64_t process) { return !processes_.contains(process); });
    std::erase_if(ids_, [&](const auto& entry) {
      if (needed.contains(entry.second)) return false;
      bytes_ -= FootprintOf(entry.first);
      return sites_.erase(entry.second) != 0;
    });
    return Status();
  }));
}

}  // namespace tickwalk::internal

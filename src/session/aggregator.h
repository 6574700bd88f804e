#ifndef TICKWALK_SESSION_AGGREGATOR_H_
#define TICKWALK_SESSION_AGGREGATOR_H_

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/blame.h"
#include "base/cancellation.h"
#include "base/clock.h"
#include "guests/guest_frames.h"
#include "model/profile_data.h"
#include "model/profile_editor.h"
#include "session/location_table.h"
#include "session/lock_labels.h"
#include "session/span_book.h"
#include "session/target.h"
#include "symbols/symbolize.h"

namespace tickwalk::internal {

// A profile whose addresses have no names yet.
struct RawProfile {
  std::shared_ptr<ProfileData> data;
  std::vector<SymbolSource> sources;  // Indexed like the mappings.

  Naming naming = Naming::kAll;
  std::shared_ptr<SymbolCache> cache;

  // Reads symbols, which is slow.
  Profile Name() && noexcept;
};

// Gives a profile that says "no memory" if `body` throws.
template <typename Body>
Profile GuardedProfile(Body&& body) noexcept {
  const CancellationDisabled no_cancellation;
  try {
    return body();
  } catch (const std::exception&) {
    return ProfileData::OutOfMemory();
  }
}

struct AggregationPlan {
  Nanos period;

  bool symbolize;
  bool keep_times;
  size_t memory_limit;
  bool fetch_debug_data;
  size_t symbol_cache_limit = 0;
  // If not 0, times get coarser as needed to stay about this few.
  size_t max_times = 0;
  bool is_wall = false;
  // Whether samples tell time on a CPU from the rest, so that it can be checked
  // against the kernel's count.
  bool knows_cpu_time = true;
  // Whether the target's count can lack processes that have ended.
  bool may_lose_counts = false;
  // Whether missed CPU time goes into the profile, under a frame that says so.
  bool shows_unsampled = false;
  uint64_t heap_interval = 0;  // As in SamplingOptions.
  std::map<std::string, std::string> tags = {};
};

// Sums samples by stack. Memory grows with distinct stacks alone.
class Aggregator {
 public:
  Aggregator(const AggregationPlan& plan, Target& target)
      : plan_(plan), target_(target) {}

  // A call that adds something has added nothing if it throws.

  // These two return the sample's index, which holds until the next Take. The
  // first adds only the weight, if the memory limit has been reached. Otherwise
  // it is unset.
  std::optional<uint32_t> AddIfOverLimit(const SampleTaken& sample);
  uint32_t AddSample(const SampleTaken& sample, AddressMap& map,
                     const std::string& command, Thread& thread);
  void AddEntry(const Ledger::Entry& entry);
  // For a process that may have no sample, but only entries.
  void NoteParent(uint64_t process);
  void AddLost(uint64_t samples, Nanos weight) noexcept;
  // From the last tick that went to the sample.
  void TakeBack(uint32_t sample, Nanos weight) noexcept;
  SpanBook& spans() { return batch_->spans; }
  // Of all that has been added since the last Take.
  size_t sample_count() const { return batch_->data->samples.size(); }
  Nanos off_cpu_weight() const { return batch_->off_cpu_weight; }
  Nanos on_cpu_weight() const {
    return Nanos(batch_->data->total_weight) + batch_->lost_weight -
           off_cpu_weight();
  }
  // Gives the thread's samples its present name. Take does so for all that are
  // left.
  void NameContexts(const Thread& thread);

  // Hands over the samples added since `start`, and starts afresh. If it
  // throws, all of that is still here.
  // With `is_copy` they also stay here.
  // `other_values` are of the samples so far.
  RawProfile Take(TimePoint start, bool is_copy,
                  std::vector<ProfileData::OtherValue> other_values);

 private:
  struct Batch {
    explicit Batch(size_t memory_limit) : spans(memory_limit) {}

    std::shared_ptr<ProfileData> data = std::make_shared<ProfileData>();
    ProfileEditor editor{*data};
    // By the module's identity, and the offset in its code.
    LocationTable locations;
    // By process and address: in no module, and in no code known yet.
    LocationTable unplaced;
    // By the line, language, function and file.
    std::unordered_map<std::string, uint32_t> guest_locations;
    size_t coarse_times = 0;  // How many were left by the last coarsening.
    size_t frames = 0;        // In distinct samples.
    uint64_t lost_samples = 0;
    Nanos lost_weight{};
    Nanos off_cpu_weight{};
    LockLabels locks;
    Blame blame;
    SpanBook spans;
  };

  uint32_t LocationOf(const SampleTaken& sample, const AddressMap& map,
                      uintptr_t address, FrameKind kind);
  uint32_t LocationOf(const GuestStack::Frame& frame);
  void CollectStack(const SampleTaken& sample, const AddressMap& map);
  // Returns its holder.
  Holder LabelWait(const SampleTaken& sample, const AddressMap& map,
                   ProfileData::Context& context);
  uint64_t TicksOf(const SampleTaken& sample) const;
  void PlaceLocations(std::vector<SymbolSource>& sources);
  void ShortenTimeline(const SampleTaken& sample, size_t& last_wait) noexcept;
  void AddTags(ProfileData& data) const;
  bool IsOverLimit() const;
  std::unique_ptr<Batch> NewBatch() const;

  AggregationPlan plan_;
  Target& target_;
  const std::shared_ptr<SymbolCache> cache_ =
      std::make_shared<SymbolCache>(plan_.symbol_cache_limit);
  std::unique_ptr<Batch> batch_ = NewBatch();
  std::vector<uint32_t> stack_;  // These are of the sample being added.
  GuestStack guest_stack_;
  std::string guest_key_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_AGGREGATOR_H_

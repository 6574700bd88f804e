#ifndef TICKWALK_PROFILE_AGGREGATOR_H_
#define TICKWALK_PROFILE_AGGREGATOR_H_

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/hash.h"
#include "profile/profile_data.h"
#include "profile/subject.h"
#include "profile/symbolize.h"
#include "sampling/sample_record.h"

namespace tickwalk::internal {

// A profile whose addresses have no names yet.
struct RawProfile {
  ProfileData data;
  std::vector<SymbolSource> sources;  // Indexed like the mappings.

  Naming naming = Naming::kAll;

  // Reads symbols, which is slow.
  Profile Name() &&;
};

struct AggregationPlan {
  Nanos period;

  bool symbolize;
  bool keep_times;
  size_t memory_limit;
};

// Sums samples by stack. Memory grows with distinct stacks alone.
class Aggregator {
 public:
  Aggregator(const AggregationPlan& plan, Subject& subject)
      : plan_(plan), subject_(subject) {}

  void AddSample(const SampleView& sample);
  void AddLost(uint64_t samples, Nanos weight);

  // Hands over what has gathered, and starts afresh.
  RawProfile Take();

 private:
  using Key = std::pair<uint64_t, uint64_t>;
  struct KeyHash {
    size_t operator()(const Key& key) const {
      return static_cast<size_t>(MixHash(MixHash(0, key.first), key.second));
    }
  };
  struct ThreadInfo {
    std::string name;
    TimePoint next_look;
  };
  struct Batch {
    ProfileData data;
    std::unordered_map<Key, uint32_t, KeyHash>
        locations;  // By identity and offset.
    // By process and address: in no module, and in no code known yet.
    std::unordered_map<Key, uint32_t, KeyHash> unplaced;
    // Locations that are named at once. Code that comes and goes adds none,
    // unless it brings new names.
    FunctionInterner functions{data};
    SequenceTable named_lines;  // Of functions and line numbers in turn.
    std::map<uint32_t, uint32_t> named_locations;  // By those.
    std::map<ProfileData::Context, uint32_t> contexts;
    size_t frames = 0;  // In distinct samples.
    std::unordered_map<Key, uint32_t, KeyHash>
        samples;  // By stack and context.
    std::unordered_map<ThreadId, ThreadInfo> threads;
  };

  uint32_t LocationOf(const SampleView& sample, const ModuleLayout& layout,
                      size_t index);
  std::vector<ProfileData::Line> LinesOf(const Subject::SourceFrames& frames,
                                         ProfileData::Origin origin);
  void NameUnplaced();
  uint32_t NamedLocation(const Subject::SourceFrames& frames,
                         ProfileData::Origin origin);
  uint32_t MarkerLocation(const char* name) {
    return NamedLocation({{name, {}, 0}}, ProfileData::Origin::kNative);
  }
  void NoteThread(const SampleView& sample);
  uint32_t Charge(const ProfileData::Context& context, uint64_t ticks,
                  Nanos weight);
  bool IsOverLimit() const;

  AggregationPlan plan_;
  Subject& subject_;
  std::unique_ptr<Batch> batch_ = std::make_unique<Batch>();
  std::vector<uint32_t> stack_;  // The one being added.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_AGGREGATOR_H_

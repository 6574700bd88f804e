#ifndef TICKWALK_MODEL_MERGE_H_
#define TICKWALK_MODEL_MERGE_H_

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "model/profile_editor.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Adds profiles up, one at a time. Its memory follows the distinct stacks, not
// the number of profiles. After a throw it can only be destroyed.
class Merger {
 public:
  // Refuses a profile that measures something else than the earlier ones.
  Status Add(const ProfileData& part);
  // Call it once, at the end.
  ProfileData Take();

 private:
  Status MatchQuantity(const ProfileData& part);
  Status AddOtherValues(const ProfileData& part,
                        const std::vector<uint32_t>& samples);
  Status AddThinned(const ProfileData& part);
  Status AddPart(const ProfileData& part);
  void AddSpans(const ProfileData& part, const std::vector<uint32_t>& contexts);
  void AddHeapFacts(const ProfileData& part);
  void AddNotes(const ProfileData& part);
  std::vector<uint32_t> AddLocations(const ProfileData& part);

  ProfileData data_;
  ProfileEditor editor_{data_};
  bool is_first_ = true;
  size_t spans_offered_ = 0;
  // The names of which some part has spans and no tally.
  std::set<std::string> untallied_;
  // For each process with a heap: the stretch, since 1970, of the window that
  // has its live bytes.
  std::map<uint64_t, std::pair<Nanos, Nanos>> heap_windows_;
  // A module is the same wherever it was loaded, and whatever its path if it
  // has a build id.
  std::map<std::tuple<std::string, std::string, uint64_t, uint64_t>, uint32_t>
      mappings_;
  SequenceTable locations_;  // Each is a mapping, an offset in it, and lines.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_MERGE_H_

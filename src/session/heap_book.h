#ifndef TICKWALK_SESSION_HEAP_BOOK_H_
#define TICKWALK_SESSION_HEAP_BOOK_H_

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "ledger/heap_account.h"
#include "session/target.h"

namespace tickwalk::internal {

// A session's heap. A block can outlive many windows, and each profile has
// stacks of its own, so this keeps each site's sample as it came.
class HeapBook {
 public:
  // Gives a sample with no weight its place in the window's profile.
  using Placer = std::function<uint32_t(const SampleTaken& sample)>;

  HeapBook(Target& target, uint64_t interval, size_t memory_limit, Placer place)
      : target_(target),
        interval_(interval),
        memory_limit_(memory_limit),
        place_(std::move(place)) {}

  // If one of these throws, it has added nothing. The first returns the place
  // of the block's sample.
  uint32_t Add(const BlockAllocated& allocation);
  void Add(const HeapChanged& change);
  void Add(const HeapRecordsLost& loss);
  void NoteExit(uint64_t process, TimePoint time) {
    account_.AddExit(process, time);
  }
  // Call it after each round of the sources, with the time at which that began.
  void Poll(TimePoint round_start);

  // Call these three in turn, around the making of the window's profile.
  void PlaceSites();
  struct Columns {
    std::vector<ProfileData::OtherValue> values;
    ProfileData::HeapFacts facts;
  };
  Columns MakeColumns(size_t samples, std::optional<TimePoint> start_of_times,
                      std::vector<std::string>* warnings) const;
  void StartWindow() noexcept;

 private:
  struct Site {
    SampleTaken sample;  // Its views point into the rest.
    std::shared_ptr<const Program> program;
    std::vector<void*> frames;
    std::vector<FrameKind> kinds;
    std::vector<LibraryMarks::Mark> libraries;
    std::string labels;
    std::string guest_frames;
    std::optional<uint32_t> place;  // In this window.
  };
  struct Watched {  // A process.
    TimePoint read_at = TimePoint::min();
    uint64_t resident = 0;  // The most in this window.
    double live_then = 0;
  };

  HeapAccount::Site SiteOf(const BlockAllocated& allocation);
  uint32_t Place(Site& site);
  void ReadResidentMemory(TimePoint now, Nanos max_age);
  std::string ProgramName(const HeapChanged& change);

  Target& target_;
  const uint64_t interval_;
  const size_t memory_limit_;
  const Placer place_;
  HeapAccount account_;
  std::unordered_map<std::string, HeapAccount::Site>
      ids_;  // By all that tells two sites apart.
  std::unordered_map<HeapAccount::Site, Site> sites_;
  HeapAccount::Site next_site_ = 0;
  size_t bytes_ = 0;  // That the sites take, roughly.
  std::string key_;
  std::map<uint64_t, Watched> processes_;
  std::set<std::string> warnings_;
  std::set<std::string> lasting_warnings_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_HEAP_BOOK_H_

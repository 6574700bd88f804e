#ifndef TICKWALK_SESSION_SPAN_BOOK_H_
#define TICKWALK_SESSION_SPAN_BOOK_H_

#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/spans.h"
#include "session/events.h"

namespace tickwalk::internal {

// One window's spans. It counts them all, keeps a bounded choice, and remembers
// which parts of the window's samples lay inside which. A span and its samples
// may come in either order.
class SpanBook {
 public:
  static constexpr char kOtherName[] = "[other spans]";

  explicit SpanBook(size_t memory_limit);

  // If one of these throws, it has counted nothing.
  void Add(const SpanEnded& end);
  void Add(const SpansLost& loss);
  // `index` is the sample's place in the profile. Without memory it is left out
  // of its spans.
  void AddSample(const SampleTaken& sample, const SpanIds& ids, uint32_t index,
                 uint64_t ticks) noexcept;
  void AddAllocation(const SampleTaken& sample, uint32_t index,
                     double bytes) noexcept;

  bool empty() const { return names_.empty() && shares_.empty(); }
  using IdSet = std::unordered_set<SpanId>;
  // Forgets the samples of spans that were not kept, if there are many. It then
  // returns the spans that still matter.
  std::optional<IdSet> Prune();
  // Adds the spans to the profile, and gives their parts of its samples
  // contexts of their own. Its times must still count from the clock's zero.
  // Returns the spans that matter.
  IdSet Write(ProfileData& data, TimePoint start);
  void ListWarnings(std::vector<std::string>* warnings) const;

 private:
  struct Candidate {
    SpanId id;
    Nanos duration;
    double weight;
    TimePoint end;
    uint64_t process;
    ThreadId thread;
    std::string trace_id;
    std::string labels;
    double stands_for = 1;
  };
  struct OfName {
    uint64_t lost = 0;
    double seconds = 0;
    std::vector<uint64_t> counts = std::vector<uint64_t>(SpanTally::kBuckets);
    SpanSieve sieve;
    std::vector<Candidate> candidates;
  };
  // A span that has samples, and whose end has not come since.
  struct Open {
    Nanos weight{};
    TimePoint seen_at;
  };
  // What one sample has inside some spans.
  struct Share {
    void Add(const Share& other);

    uint64_t ticks = 0;
    Weight weight = 0;
    double bytes = 0;
    TimePoint first;
    TimePoint last;
  };
  using Shares = std::map<std::pair<uint32_t, SpanIds>, Share>;
  class Splitter;

  OfName& Find(std::string_view name);
  size_t CountToKeep() const;
  void AddShare(const SpanIds& ids, uint32_t index,
                const Share& share) noexcept;
  IdSet ListWanted(size_t max_open);
  Shares SharesOf(const IdSet& wanted) const;
  void WriteSpans(ProfileData& data, TimePoint start) const;

  const size_t max_spans_;
  const size_t max_shares_;
  std::map<std::string, OfName, std::less<>> names_;
  std::unordered_map<SpanId, Open> open_;
  Shares shares_;
  size_t pruned_size_ = 0;
  bool has_left_samples_out_ = false;
  bool has_cut_labels_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_SPAN_BOOK_H_

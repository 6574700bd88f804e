#ifndef TICKWALK_SESSION_SESSION_H_
#define TICKWALK_SESSION_SESSION_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "session/aggregator.h"
#include "session/heap_book.h"
#include "session/source.h"

namespace tickwalk::internal {

// Turns its sources' events into profiles, each for one window of time. It is
// behind every public class that profiles, and `record`. One thread calls it at
// a time.
class Session final : public EventSink {
 public:
  Session(const AggregationPlan& plan, Target& target);

  // The source emits to this session, and lives as long as it is called.
  void AddSource(Source& source) { sources_.push_back(&source); }
  // Each of these goes to every source. Poll returns when to call it again.
  TimePoint Poll();
  void SetSampling(bool is_on);
  void Close();

  void Add(const Event& event) override;

  // `cpu_time` is all that the target has used so far, if that is known.
  void StartWindow(TimePoint start, std::optional<Nanos> cpu_time);
  // Ends the window and starts the next. If it throws, the samples are kept.
  RawProfile TakeWindow(std::optional<Nanos> cpu_time);
  // A copy of the window so far, which goes on.
  RawProfile PeekWindow(std::optional<Nanos> cpu_time);

 private:
  void Handle(const SampleTaken& sample) { AddSample(sample); }
  void Handle(const BlockAllocated& allocation);
  void Handle(const HeapChanged& change) { AddToHeap(change); }
  void Handle(const HeapRecordsLost& loss) { AddToHeap(loss); }
  void Handle(const SamplesLost& loss) {
    aggregator_.AddLost(loss.count, loss.weight);
  }
  void Handle(const SpanEnded& end) { aggregator_.spans().Add(end); }
  void Handle(const SpansLost& loss) { aggregator_.spans().Add(loss); }
  void Handle(const ThreadStarted& start);
  void Handle(const ThreadRenamed& news);
  void Handle(const ThreadCounted& count);
  void Handle(const ThreadEnded& end);
  void Handle(const OwnTimeUsed& use) { own_time_ += use.time; }
  void Handle(const TroubleMet& trouble) { warnings_.insert(trouble.warning); }
  void Handle(const auto& /*only_for_the_target*/) {}

  // Returns its index in the profile.
  uint32_t AddSample(const SampleTaken& sample);
  void AddToHeap(const auto& event) {
    if (heap_) heap_->Add(event);
  }
  void RefreshNames(const SampleTaken& sample, Thread& thread,
                    const Program& program);
  void Settle(std::optional<Nanos> used);
  RawProfile MakeProfile(std::optional<Nanos> cpu_time, TimePoint end,
                         bool is_copy);

  const AggregationPlan plan_;
  Target& target_;
  ProcessTable& table_;
  std::vector<Source*> sources_;
  Aggregator aggregator_;
  Ledger ledger_;
  std::optional<HeapBook> heap_;
  std::vector<Ledger::Entry> unbooked_;  // Settled, but not yet in the profile.
  Nanos own_time_{};                     // Since the last Settle.
  std::set<std::string> warnings_;
  TimePoint window_start_;
  std::optional<Nanos> cpu_time_before_;
};

// The first end of a window that is after `now`. Windows keep to their beat, so
// one that ends late is followed by a short one.
inline TimePoint NextWindowEnd(TimePoint first_start, Nanos length,
                               TimePoint now) {
  return first_start + std::chrono::duration_cast<Clock::duration>(
                           ((now - first_start) / length + 1) * length);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_SESSION_H_

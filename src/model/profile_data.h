#ifndef TICKWALK_MODEL_PROFILE_DATA_H_
#define TICKWALK_MODEL_PROFILE_DATA_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/holder.h"
#include "base/source_frame.h"
#include "base/thread_state.h"
#include "model/sequence_table.h"
#include "model/span_data.h"
#include "tickwalk/profile.h"
#include "tickwalk/registration.h"
#include "tickwalk/vm_state.h"

namespace tickwalk::internal {

// An amount of whatever a profile measures: see ProfileData::Quantity.
using Weight = int64_t;

// The part of `amount` that goes with `part` of `whole`. All of it if they are
// equal.
inline Weight ShareOf(Weight amount, Weight part, Weight whole) {
  return part == whole ? amount
                       : static_cast<Weight>(static_cast<double>(amount) *
                                             static_cast<double>(part) /
                                             static_cast<double>(whole));
}

// A profile's content. Its parts refer to each other by index. Names are bytes
// as the profiled program had them; each format makes them safe for itself.
struct ProfileData {
  static constexpr uint32_t kNoMapping = UINT32_MAX;

  // Frames that stand for what is missing.
  static constexpr char kLostName[] = "[lost]";
  static constexpr char kUnsampledName[] = "[unsampled]";
  static constexpr char kSpoiledName[] = "[spoiled]";
  static constexpr char kTruncatedName[] = "[truncated]";
  static constexpr char kCollectingName[] = "[garbage collection]";
  static constexpr char kOverLimitName[] = "[over the memory limit]";
  static constexpr char kEmptyName[] = "[no frames]";
  static constexpr char kUnknownName[] = "[unknown]";

  // The labels of waits, and of the stacks that are blamed for them.
  static constexpr char kCallLabel[] = "syscall";
  static constexpr char kLockLabel[] = "lock";
  // Only on a wait that has no known holder, with one of the next two.
  static constexpr char kHolderLabel[] = "holder";
  static constexpr char kUnknownHolder[] = "unknown";
  static constexpr char kNoHolder[] = "nobody";
  static constexpr char kBlockLabel[] =
      "block";  // On heap samples that are not malloc's.
  static constexpr char kAwaitsLabel[] =
      "awaits";  // The lock that a holder waited for.

  // A sample has one for the name of each span that it is in.
  static constexpr char kSpanLabel[] = "span";
  using Labels = std::vector<std::pair<std::string, std::string>>;

  struct Mapping {  // A module's code.
    std::string path;
    std::string build_id;  // Raw bytes.
    uint64_t start = 0;
    uint64_t limit = 0;
    uint64_t file_offset = 0;
  };
  // From kFirstRuntime on there is one for each runtime, in the order of their
  // list.
  enum class Origin : uint8_t {
    kNative,
    kGenerated,
    kInterpreted,
    kFirstRuntime
  };
  struct Function {
    std::string name;
    std::string file;
    Origin origin = Origin::kNative;
    uint32_t start_line = 0;  // 0 if it is not known.

    bool operator==(const Function&) const = default;
  };
  struct Line {
    uint32_t function = 0;
    uint32_t number = 0;
  };
  struct Location {
    uint32_t mapping = kNoMapping;
    uint64_t address = 0;     // Within the call, for a caller's frame.
    std::vector<Line> lines;  // Inlined functions first. Empty until named.
  };
  struct Context {
    ThreadId thread = 0;
    std::string thread_name;
    VmState state = VmState::kNone;
    uint64_t process = 0;
    Labels labels = {};
    ThreadState thread_state = ThreadState::kUnknown;
    std::string command = {};  // The process's command line, if it is known.
    // The time was measured, but the stack is one that was seen at another
    // moment.
    bool is_estimated = false;
    // How the page and --label spell that mark.
    static constexpr char kEstimateLabel[] = "estimated=yes";
    // The kept spans that it is in, and perhaps some that end in another
    // profile. For blame, those that were held up.
    SpanIds spans = {};

    // Empty if there is none.
    std::string_view LabelOf(std::string_view key) const {
      for (const auto& label : labels) {
        if (label.first == key) return label.second;
      }
      return {};
    }
    auto tied() const {
      return std::tie(thread, state, process, thread_name, labels, thread_state,
                      command, is_estimated, spans);
    }
    bool operator<(const Context& other) const { return tied() < other.tied(); }
  };
  struct Sample {  // All ticks with one stack and context.
    uint32_t stack = 0;
    uint32_t context = 0;
    uint64_t ticks = 0;
    Weight weight = 0;
  };

  // One tick of a sample, or several that share a time, as those of a wait do.
  struct Tick {
    uint32_t sample = 0;
    uint32_t count = 1;
    Nanos time{};  // When its weight ended, from the profile's start.
    Weight weight = 0;
    Holder holder = {};
  };
  // A lock whose label is its address, and which may be a module's variable.
  struct Variable {
    uint32_t mapping = 0;
    uint64_t offset = 0;  // From the mapping's start.
  };
  // One thread's turn on the critical path.
  struct Step {
    Nanos begin{};
    Nanos end{};
    uint32_t context = 0;
    std::string functions = {};  // Where it spent most of that time. Printable.
    std::string lock =
        {};  // By which it kept the next step waiting. Printable.
  };
  // What the weights measure, in pprof's terms.
  struct Quantity {
    static constexpr char kTimeUnit[] = "nanoseconds";
    static constexpr char kTicksType[] = "samples";
    static constexpr char kWallType[] = "wall";

    bool operator==(const Quantity&) const = default;
    bool is_time() const { return unit == kTimeUnit; }
    bool is_wall() const { return is_time() && type == kWallType; }
    bool is_thread_time() const {
      return is_wall() || (is_time() && type == "cpu");
    }

    std::string type = "cpu";
    std::string unit = kTimeUnit;
    // The weight of one unit. A power of ten keeps fractions.
    Weight scale = 1;
  };
  // A value of the samples other than the one that views show. It may be
  // negative.
  struct OtherValue {
    Quantity quantity;
    std::vector<Weight> weights;  // One for each sample.
  };

  struct HeapFacts {
    int64_t interval =
        0;  // The mean bytes between two samples. 0 if there is no heap.
    // Each process's resident memory that is no file's, when that was seen to
    // be largest, and its sampled live bytes then.
    int64_t resident = 0;
    int64_t live_at_resident = 0;
    std::vector<std::pair<Nanos, int64_t>> live_bytes =
        {};  // Over time, if times were kept.
  };

  std::vector<Mapping> mappings;
  std::vector<Function> functions;
  std::vector<Location> locations;
  SequenceTable stacks;  // Of locations, innermost first.
  std::vector<Context> contexts;
  std::vector<Sample> samples;
  // In any order. It may hold only some of the ticks.
  std::vector<Tick> timeline;
  HeapFacts heap;
  std::map<uint64_t, uint64_t>
      parents;  // Of processes, on the wall clock or with times.
  std::vector<KeptSpan> spans;
  // By name. A name has none once a selection has left some of its spans out.
  std::map<std::string, SpanTally> span_tallies;
  std::map<std::string, std::string> tags;  // Every context has these labels.
  // No file keeps these three.
  std::optional<SpanChoice> span_choice;
  std::map<std::string, Variable> unnamed_locks;  // By their label.
  std::vector<Step> critical_path;  // Set if only its time has been kept.
  Quantity quantity;                // Of each `weight`.
  std::vector<OtherValue> other_values;
  size_t values_before = 0;   // How many of those come before it in a file.
  Weight period = 1'000'000;  // Between two ticks, or 0 if that is not known.
  Weight total_weight = 0;
  Nanos start_time{};  // Since 1970.
  std::string source = "none";
  ProfileStats stats;
  bool has_loss_counts = true;  // Another tool's file has none.

  // Why the profile holds less than was sampled. It is a literal, so that it
  // can be set when there is no memory.
  const char* failure = nullptr;
  std::vector<std::string> warnings;
  // For each module's path: why names are missing, and the way out.
  std::map<std::string, std::string> naming_problems;

  bool IsGuest(const Location& location) const {
    return !location.lines.empty() &&
           functions[location.lines[0].function].origin != Origin::kNative;
  }

  void NoteFailure(const char* cause) noexcept {
    if (failure == nullptr) failure = cause;
  }

  static Profile Wrap(std::shared_ptr<const ProfileData> data) noexcept {
    Profile profile;
    profile.data_ = std::move(data);
    return profile;
  }
  static Profile Wrap(ProfileData data) {
    return Wrap(std::make_shared<const ProfileData>(std::move(data)));
  }
  // Stands for a profile that could not be made. It needs no memory.
  static Profile OutOfMemory() noexcept {
    Profile profile;
    profile.is_out_of_memory_ = true;
    return profile;
  }
  static const ProfileData& Of(const Profile& profile) {
    static const ProfileData empty;
    return profile.data_ ? *profile.data_ : empty;
  }
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_PROFILE_DATA_H_

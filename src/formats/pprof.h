// pprof's profile.proto, the form in which profiles are stored.
#ifndef TICKWALK_FORMATS_PPROF_H_
#define TICKWALK_FORMATS_PPROF_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "base/byte_sink.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

void WritePprof(const ProfileData& data, const ByteSink& sink);  // Gzipped.
Status ReadPprof(std::string_view unpacked, ProfileData* data);
// Refuses a file whose first part is already past a limit, or is damaged.
Status CheckPprofStart(std::string_view unpacked);

namespace pprof {

// Field numbers.
enum ProfileField : uint32_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kStringTable,
  kStartTime = 9,
  kDuration,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultSampleType,
};
enum ValueTypeField : uint32_t { kType = 1, kUnit };
enum SampleField : uint32_t { kLocationIds = 1, kValues, kLabel };
enum LabelField : uint32_t { kKey = 1, kText, kNumber, kNumberUnit };
enum MappingField : uint32_t {
  kId = 1,
  kStart,
  kLimit,
  kFileOffset,
  kPath,
  kBuildId,
  kHasFunctions,
  kHasFiles,
  kHasLines,
  kHasInlined
};
enum LocationField : uint32_t { kMappingId = 2, kAddress, kLine };
enum LineField : uint32_t { kFunctionId = 1, kLineNumber };
enum FunctionField : uint32_t { kName = 2, kSystemName, kFile, kStartLine };

// tickwalk's own conventions. Saved files rely on them, so they never change.
inline constexpr char kProcessLabel[] = "pid";
inline constexpr char kThreadLabel[] = "tid";
inline constexpr char kThreadNameLabel[] = "thread";
inline constexpr char kStateLabel[] = "vm_state";
inline constexpr char kTimeLabel[] = "tick_time";
inline constexpr char kThreadStateLabel[] = "tickwalk.thread_state";
inline constexpr char kCommandLabel[] = "tickwalk.command";
inline constexpr char kEstimatedLabel[] = "tickwalk.estimated";
inline constexpr char kParentLabel[] = "tickwalk.parent";
// A wait that has a time has one of these, with the id of its holder.
inline constexpr std::pair<Holder::Kind, const char*> kHolderLabels[] = {
    {Holder::Kind::kThread, "tickwalk.held_by_thread"},
    {Holder::Kind::kBriefThread, "tickwalk.held_briefly_by_thread"},
    {Holder::Kind::kProcess, "tickwalk.held_by_process"},
    {Holder::Kind::kChildren, "tickwalk.held_by_children_of"}};
// A sample has one of these for each kept span that it is in.
inline constexpr char kInSpanLabel[] = "tickwalk.in_span";
// A kept span is a sample with no stack and no values. Its times are in
// nanoseconds, and what it stands for in thousandths, negated once it is
// scaled.
inline constexpr char kSpanNameLabel[] = "tickwalk.span";
inline constexpr char kSpanIdLabel[] = "tickwalk.span_id";
inline constexpr char kSpanEndLabel[] = "tickwalk.span_end";
inline constexpr char kSpanDurationLabel[] = "tickwalk.span_duration";
inline constexpr char kSpanStandsForLabel[] = "tickwalk.span_stands_for";
inline constexpr char kTraceLabel[] = "tickwalk.trace_id";
// Goes before a host's label that has one of those names.
inline constexpr char kHostLabelPrefix[] = "host.";
inline constexpr std::string_view kSourceComment = "tickwalk source: ";
inline constexpr std::string_view kStatsComment =
    "tickwalk lost, spoiled, truncated, guessed, missed ns: ";
inline constexpr std::string_view kWarningComment = "tickwalk warning: ";
// A module's path follows, then the separator, then why it lacks names.
inline constexpr std::string_view kNamingComment = "tickwalk names: ";
inline constexpr std::string_view kNamingSeparator = " -- ";
// The interval, the resident bytes and the live bytes then. Pairs of a time and
// the live bytes may follow. With the first character pprof does not print it.
inline constexpr std::string_view kHeapComment = "#tickwalk heap: ";
// The number that were lost, the others' microseconds in all, and pairs of a
// SpanTally's bucket and its count. A colon and the name follow.
inline constexpr std::string_view kSpansComment = "#tickwalk spans: ";
inline constexpr std::string_view kTagComment = "tickwalk tag: ";  // KEY=VALUE.
// Values have been multiplied by this number, to make fractions whole.
inline constexpr std::string_view kScaleComment = "tickwalk scale: ";

}  // namespace pprof
}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_PPROF_H_

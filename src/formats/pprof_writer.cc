#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <deque>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "analysis/named_stacks.h"
#include "analysis/timeline.h"
#include "analysis/values.h"
#include "formats/gzip.h"
#include "formats/pprof.h"
#include "model/heap_values.h"
#include "model/origins.h"

namespace tickwalk::internal {
namespace {

using namespace pprof;
using protozero::pbf_writer;

class Writer {
 public:
  Writer(const ProfileData& data, const ByteSink& sink)
      : data_(data), gzip_(sink) {
    String("");
    if (!unwritten_.empty()) unwritten_samples_ = data.samples;
  }

  void Write() && {
    const ProfileData::Quantity& quantity = data_.quantity;
    for (const ProfileData::Quantity& value : columns_)
      WriteValueType(kSampleType, value.type, value.unit);
    if (!data_.other_values.empty())
      profile_.add_int64(kDefaultSampleType, String(quantity.type));
    if (data_.period != 0) {
      WriteValueType(kPeriodType, quantity.type, quantity.unit);
      profile_.add_int64(kPeriod, data_.period);
    } else if (ShowsHeap(data_)) {
      WriteValueType(kPeriodType, "space", "bytes");
      profile_.add_int64(kPeriod, data_.heap.interval);
    }
    profile_.add_int64(kStartTime, data_.start_time.count());
    profile_.add_int64(kDuration, data_.stats.duration.count());
    WriteComments();
    const ByteSink pack = [this](std::string_view piece) {
      gzip_.Write(piece);
    };
    for (const TimedSample& sample :
         InTimeOrder(data_.samples, data_.timeline, !unwritten_.empty())) {
      WriteSample(sample);
      PassOnIfLarge(bytes_, pack);
    }
    for (const KeptSpan& span : data_.spans) {
      WriteSpan(span);
      PassOnIfLarge(bytes_, pack);
    }
    WriteMappings();
    WriteLocations();
    WriteFunctions();
    for (const std::string* text : strings_)
      profile_.add_string(kStringTable, *text);
    gzip_.Finish(bytes_);
  }

 private:
  // Readers print names as they are, so they are made safe here.
  int64_t String(const std::string& text) {
    const auto [entry, is_new] =
        indexes_.try_emplace(text, static_cast<int64_t>(strings_.size()));
    if (is_new) strings_.push_back(&printable_.emplace_back(Printable(text)));
    return entry->second;
  }

  void WriteComments() {
    const auto write = [this](std::string_view kind, std::string_view text) {
      profile_.add_int64(kComment, String(std::string(kind).append(text)));
    };
    write(kSourceComment, data_.source);
    if (const ProfileStats& stats = data_.stats; data_.has_loss_counts) {
      write(kStatsComment,
            fmt::format("{} {} {} {} {}", stats.lost_samples,
                        stats.spoiled_samples, stats.truncated_samples,
                        stats.guessed_samples, stats.missed_time.count()));
    }
    if (const ProfileData::HeapFacts& heap = data_.heap; heap.interval != 0) {
      std::string text = fmt::format("{} {} {}", heap.interval, heap.resident,
                                     heap.live_at_resident);
      for (const auto& [time, bytes] : heap.live_bytes)
        text += fmt::format(" {} {}", time.count(), bytes);
      write(kHeapComment, text);
    }
    for (const auto& [name, tally] : data_.span_tallies) {
      std::string text =
          fmt::format("{} {:.0f}", tally.lost, tally.seconds * 1e6);
      for (const auto& [bucket, count] : tally.counts)
        text += fmt::format(" {} {}", bucket, count);
      write(kSpansComment, text.append(":").append(name));
    }
    for (const auto& [key, value] : data_.tags)
      write(kTagComment, fmt::format("{}={}", key, value));
    if (data_.quantity.scale != 1)
      write(kScaleComment, std::to_string(data_.quantity.scale));
    if (data_.failure != nullptr) write(kWarningComment, data_.failure);
    for (const std::string& warning : data_.warnings)
      write(kWarningComment, warning);
    for (const auto& [path, problem] : data_.naming_problems)
      write(kNamingComment,
            fmt::format("{}{}{}", path, kNamingSeparator, problem));
  }

  void WriteValueType(ProfileField field, const std::string& type,
                      const std::string& unit) {
    pbf_writer out(profile_, field);
    out.add_int64(kType, String(type));
    out.add_int64(kUnit, String(unit));
  }

  void WriteLabel(pbf_writer& sample, const std::string& key, LabelField field,
                  int64_t value) {
    pbf_writer label(sample, kLabel);
    label.add_int64(kKey, String(key));
    label.add_int64(field, value);
    if (key == kTimeLabel) label.add_int64(kNumberUnit, String("nanoseconds"));
  }

  // A sample's other values are shared among its ticks as its weight is.
  void CollectValues(const TimedSample& timed) {
    values_.clear();
    for (ProfileData::OtherValue& value : unwritten_) {
      Weight& rest = value.weights[timed.index];
      values_.push_back(
          ShareOf(rest, timed.weight, unwritten_samples_[timed.index].weight));
      rest -= values_.back();
    }
    if (!unwritten_.empty())
      unwritten_samples_[timed.index].weight -= timed.weight;
    values_.insert(
        values_.begin() + static_cast<std::ptrdiff_t>(data_.values_before),
        timed.weight);
    if (values_.size() < columns_.size())
      values_.insert(values_.begin(), static_cast<int64_t>(timed.ticks));
  }

  void WriteSample(const TimedSample& timed) {
    pbf_writer out(profile_, kSample);
    // Packed by hand, since protozero would append a byte at a time.
    const SequenceTable::Sequence stack = data_.stacks[timed.stack];
    ids_.resize(
        std::max(ids_.size(), stack.size() * protozero::max_varint_length));
    char* end = ids_.data();
    for (const uint32_t location : stack)
      end += protozero::add_varint_to_buffer(end, location + 1);
    out.add_bytes(kLocationIds, ids_.data(),
                  static_cast<size_t>(end - ids_.data()));
    CollectValues(timed);
    out.add_packed_int64(kValues, values_.begin(), values_.end());
    WriteContext(out, data_.contexts[timed.context]);
    if (timed.time) WriteLabel(out, kTimeLabel, kNumber, timed.time->count());
    for (const auto& [kind, key] : kHolderLabels) {
      if (timed.holder.kind == kind)
        WriteLabel(out, key, kNumber, timed.holder.id);
    }
  }

  void WriteSpan(const KeptSpan& span) {
    pbf_writer out(profile_, kSample);
    values_.assign(columns_.size(), 0);
    out.add_packed_int64(kValues, values_.begin(), values_.end());
    WriteContext(out, data_.contexts[span.context]);
    WriteLabel(out, kSpanNameLabel, kText, String(span.name));
    WriteLabel(out, kSpanIdLabel, kNumber, static_cast<int64_t>(span.id));
    WriteLabel(out, kSpanEndLabel, kNumber, span.end.count());
    WriteLabel(out, kSpanDurationLabel, kNumber, span.duration.count());
    if (span.stands_for != 1)
      WriteLabel(out, kSpanStandsForLabel, kNumber,
                 std::llround(std::min(span.stands_for, 1e12) *
                              (span.is_scaled ? -1000 : 1000)));
    if (!span.trace_id.empty())
      WriteLabel(out, kTraceLabel, kText, String(span.trace_id));
  }

  void WriteContext(pbf_writer& out, const ProfileData::Context& context) {
    if (context.process != 0)
      WriteLabel(out, kProcessLabel, kNumber,
                 static_cast<int64_t>(context.process));
    if (context.thread != 0)
      WriteLabel(out, kThreadLabel, kNumber,
                 static_cast<int64_t>(context.thread));
    if (!context.thread_name.empty())
      WriteLabel(out, kThreadNameLabel, kText, String(context.thread_name));
    if (context.state != VmState::kNone)
      WriteLabel(out, kStateLabel, kText,
                 String(std::string(NameOf(context.state))));
    if (context.thread_state != ThreadState::kUnknown)
      WriteLabel(
          out, kThreadStateLabel, kText,
          String(kThreadStateNames[static_cast<int>(context.thread_state)]));
    if (!context.command.empty())
      WriteLabel(out, kCommandLabel, kText, String(context.command));
    if (context.is_estimated)
      WriteLabel(out, kEstimatedLabel, kText, String("yes"));
    if (const auto parent = data_.parents.find(context.process);
        parent != data_.parents.end())
      WriteLabel(out, kParentLabel, kNumber,
                 static_cast<int64_t>(parent->second));
    for (const SpanId id : context.spans)
      WriteLabel(out, kInSpanLabel, kNumber, static_cast<int64_t>(id));
    for (const auto& [key, value] : context.labels) {
      const bool clashes = key == kThreadNameLabel || key == kStateLabel ||
                           key == kTimeLabel || key == kThreadStateLabel ||
                           key == kCommandLabel || key == kEstimatedLabel ||
                           key == kSpanNameLabel || key == kTraceLabel;
      WriteLabel(out, clashes ? kHostLabelPrefix + key : key, kText,
                 String(value));
    }
  }

  void WriteMappings() {
    std::vector<bool> is_named(data_.mappings.size(), true);
    for (const ProfileData::Location& location : data_.locations) {
      if (location.mapping != ProfileData::kNoMapping && location.lines.empty())
        is_named[location.mapping] = false;
    }
    uint64_t id = 0;
    const auto write = [&](const ProfileData::Mapping& mapping, bool named) {
      pbf_writer out(profile_, kMapping);
      out.add_uint64(kId, ++id);
      out.add_uint64(kStart, mapping.start);
      out.add_uint64(kLimit, mapping.limit);
      out.add_uint64(kFileOffset, mapping.file_offset);
      out.add_int64(kPath, String(mapping.path));
      out.add_int64(kBuildId, String(ToHex(mapping.build_id)));
      for (const MappingField field :
           {kHasFunctions, kHasFiles, kHasLines, kHasInlined})
        out.add_bool(field, named);
    };
    for (size_t i = 0; i < data_.mappings.size(); ++i)
      write(data_.mappings[i], is_named[i]);
    std::bitset<kOriginCount> is_used;
    for (const ProfileData::Function& function : data_.functions)
      is_used.set(static_cast<size_t>(function.origin));
    for (size_t origin = 1; origin < kOriginCount; ++origin)
      is_used[origin] ? write({LanguageOf(origin).mapping, {}}, true)
                      : void(++id);
  }

  void WriteLocations() {
    uint64_t id = 0;
    for (const ProfileData::Location& location : data_.locations) {
      pbf_writer out(profile_, kLocation);
      out.add_uint64(kId, ++id);
      const auto origin =
          location.lines.empty()
              ? 0
              : static_cast<size_t>(
                    data_.functions[location.lines[0].function].origin);
      if (origin != 0 || location.mapping != ProfileData::kNoMapping) {
        out.add_uint64(kMappingId, origin != 0 ? data_.mappings.size() + origin
                                               : location.mapping + 1);
      }
      out.add_uint64(kAddress, location.address);
      for (const ProfileData::Line& line : location.lines) {
        pbf_writer line_out(out, kLine);
        line_out.add_uint64(kFunctionId, line.function + 1);
        line_out.add_int64(kLineNumber, line.number);
      }
    }
  }

  void WriteFunctions() {
    uint64_t id = 0;
    for (const ProfileData::Function& function : data_.functions) {
      pbf_writer out(profile_, kFunction);
      out.add_uint64(kId, ++id);
      out.add_int64(kName, String(function.name));
      out.add_int64(kFile, String(function.file));
      if (function.start_line != 0)
        out.add_int64(kStartLine, function.start_line);
    }
  }

  const ProfileData& data_;
  const std::vector<ProfileData::Quantity> columns_ = ListValues(data_);
  std::vector<ProfileData::OtherValue> unwritten_ = data_.other_values;
  std::vector<ProfileData::Sample> unwritten_samples_;
  GzipWriter gzip_;
  std::string ids_;  // These two are of the sample being written.
  std::vector<int64_t> values_;
  std::string bytes_;
  pbf_writer profile_{bytes_};
  std::unordered_map<std::string, int64_t> indexes_;
  std::deque<std::string> printable_;
  std::vector<const std::string*> strings_;
};

}  // namespace

void WritePprof(const ProfileData& data, const ByteSink& sink) {
  Writer(data, sink).Write();
}

}  // namespace tickwalk::internal

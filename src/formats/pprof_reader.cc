#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <protozero/pbf_reader.hpp>
#include <stdexcept>
#include <unordered_map>

#include "analysis/named_stacks.h"
#include "analysis/values.h"
#include "base/address.h"
#include "base/byte_cursor.h"
#include "formats/input_limits.h"
#include "formats/pprof.h"
#include "model/origins.h"
#include "model/text_lines.h"

namespace tickwalk::internal {
namespace {

using namespace pprof;
using protozero::pbf_reader;
using protozero::pbf_wire_type;

pbf_reader Message(pbf_reader& in) {
  if (in.wire_type() != pbf_wire_type::length_delimited)
    throw std::runtime_error("a field has the wrong type");
  return in.get_message();
}

// Most ids take two bytes, for which protozero makes a call.
uint64_t TakeVarint(const char*& at, const char* end) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(at);
  if (end - at < 2 || bytes[0] < 0x80 || bytes[1] >= 0x80)
    return protozero::decode_varint(&at, end);
  at += 2;
  return (bytes[0] & 0x7fU) | uint64_t{bytes[1]} << 7;
}

// A repeated number, packed or not.
void AppendNumbers(pbf_reader& in, std::vector<uint64_t>& numbers) {
  CheckStackDepth(numbers.size());
  if (in.wire_type() == pbf_wire_type::varint)
    return numbers.push_back(in.get_uint64());
  const protozero::data_view packed = Message(in).data();
  // Each takes a byte or more.
  size_t count = numbers.size();
  numbers.resize(count + std::min(packed.size(), kMaxStackDepth + 1));
  const char* const end = packed.data() + packed.size();
  for (const char* at = packed.data(); at != end && count < numbers.size();)
    numbers[count++] = TakeVarint(at, end);
  numbers.resize(count);
  CheckStackDepth(count);
}

// A message's plain numbers, by field.
std::array<uint64_t, 8> Numbers(pbf_reader in) {
  std::array<uint64_t, 8> numbers = {};
  while (in.next()) {
    if (in.wire_type() == pbf_wire_type::varint && in.tag() < numbers.size()) {
      numbers[in.tag()] = in.get_uint64();
    } else {
      in.skip();
    }
  }
  return numbers;
}

int64_t NanosIn(std::string_view unit) {
  if (unit == "nanoseconds" || unit == "ns") return 1;
  if (unit == "microseconds" || unit == "us") return 1'000;
  if (unit == "milliseconds" || unit == "ms") return 1'000'000;
  return unit == "seconds" || unit == "s" ? 1'000'000'000 : 0;
}

std::string FromHex(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i + 1 < text.size(); i += 2) {
    uint8_t byte = 0;
    if (std::from_chars(&text[i], &text[i] + 2, byte, 16).ptr != &text[i] + 2)
      return std::string(text);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// For each top-level field, the offsets that hold every instance of it.
using FieldSpans = std::array<AddressRange, kDefaultSampleType + 1>;

// Counts the top-level fields without storing any, and throws at a limit.
// `*offset` follows them.
FieldSpans SurveyFields(std::string_view bytes, size_t* offset) {
  FieldSpans spans;
  // Unknown fields all go to index 0.
  std::array<uint64_t, kStringTable + 1> counts = {};
  for (pbf_reader in(bytes.data(), bytes.size()); in.next();
       *offset = bytes.size() - in.length()) {
    const uint32_t field = in.tag() < counts.size() ? in.tag() : 0;
    const uint64_t count = ++counts[field];
    if (field == kSample) {
      CheckLimit(count, 1 << 24, "it has more samples");
    } else if (field == kStringTable) {
      CheckLimit(count, 1 << 22, "it has more strings");
    } else {
      CheckLimit(count, field > kSample ? 1 << 22 : 1 << 16,
                 "one of its tables has more entries");
    }
    if (pbf_reader length = in;
        in.wire_type() == pbf_wire_type::length_delimited) {
      const char* at = length.data().data();
      CheckLimit(protozero::decode_varint(&at, at + length.length()) >> 20, 16,
                 "a field is larger", " MiB");
    }
    AddressRange& span = spans[in.tag() < spans.size() ? in.tag() : 0];
    in.skip();
    span = {span.empty() ? *offset : span.begin, bytes.size() - in.length()};
  }
  return spans;
}

// Takes the number that starts the text, or gives 0.
int64_t TakeNumber(std::string_view& text) {
  text = Trim(text);
  int64_t number = 0;
  text = {std::from_chars(text.data(), text.data() + text.size(), number).ptr,
          text.data() + text.size()};
  return std::clamp<int64_t>(number, 0, int64_t{1} << 60);
}

// The chosen values cannot be weights as they stand: one is negative, or too
// large to be nanoseconds.
struct UnfitValues {};
constexpr double kMaxTotal = static_cast<double>(kMaxTotalWeight);

class Reader {
 public:
  // With `is_careful` it looks at all values before it chooses a column, which
  // takes another pass. Without it, Read may throw UnfitValues.
  Reader(std::string_view bytes, ProfileData& data, bool is_careful)
      : bytes_(bytes), data_(data), editor_(data), is_careful_(is_careful) {}

  size_t offset() const { return offset_; }

  // Fields come in any order, so each pass reads only what earlier ones allow.
  void Read() {
    spans_ = SurveyFields(bytes_, &offset_);
    ForEach(kStringTable, [this](pbf_reader& in) {
      const protozero::data_view text = Message(in).data();
      strings_.emplace_back(text.data(), text.size());
    });
    ReadHead();
    ForEach(kMapping,
            [this](pbf_reader& in) { ReadMapping(Numbers(Message(in))); });
    ForEach(kFunction, [this](pbf_reader& in) {
      const auto fields = Numbers(Message(in));
      const std::string_view name =
          String(fields[fields[kName] != 0 ? kName : kSystemName]);
      functions_[fields[kId]] = {
          name.empty() ? ProfileData::kUnknownName : name,
          String(fields[kFile]), static_cast<uint32_t>(fields[kStartLine])};
    });
    ForEach(kLocation, [this](pbf_reader& in) { ReadLocation(Message(in)); });
    // An id takes a byte or more, and most take two.
    data_.stacks.Reserve(spans_[kSample].size() / 2);
    ForEach(kSample, [this](pbf_reader& in) { ReadSample(Message(in)); });
    AddWaitingSample();
    if (negative_samples_ != 0)
      data_.warnings.push_back(ExplainNegativeValues(negative_samples_));
    RecountStats(data_);
  }

 private:
  struct Sample {
    std::vector<uint32_t> stack;
    ProfileData::Context context;
    uint64_t ticks = 0;
    Weight weight = 0;
    std::vector<Weight> other_weights;
    std::optional<Nanos> time;
    uint64_t parent = 0;
    Holder holder;
    KeptSpan span;  // With an id, it is a span and no sample.
  };

  template <typename Visitor>
  void ForEach(ProfileField field, Visitor visit) {
    const AddressRange span = spans_[field];
    offset_ = span.begin;
    for (pbf_reader in(bytes_.data() + span.begin, span.size()); in.next();
         offset_ = span.end - in.length()) {
      in.tag() == field ? visit(in) : in.skip();
    }
  }

  std::string_view String(uint64_t index) const {
    if (index >= strings_.size())
      throw std::runtime_error("a string is missing");
    return strings_[static_cast<size_t>(index)];
  }
  // For text that the profile keeps. Many entries can refer to one long string.
  std::string Copy(std::string_view text) {
    editor_.Charge(text.size());
    return std::string(text);
  }

  template <typename Map>
  static auto& Find(Map& map, uint64_t id, const char* what) {
    const auto entry = map.find(id);
    if (entry == map.end())
      throw std::runtime_error(fmt::format("{} {} is missing", what, id));
    return entry->second;
  }

  std::vector<uint64_t> Values(ProfileField field) {
    std::vector<uint64_t> values = {0};
    ForEach(field, [&](pbf_reader& in) { AppendNumbers(in, values); });
    return values;
  }

  struct Column {
    std::string_view type;
    std::string_view unit;
    // These three are known only to a careful reader.
    bool has_negative = false;
    double positive_sum = 0;
    double absolute_sum = 0;
  };
  // A column that becomes one of the profile's other values.
  struct OtherColumn {
    size_t index = 0;
    Weight weight_of_value = 1;
    double total = 0;  // Of the absolute weights so far.
  };

  void SurveyValues() {
    ForEach(kSample, [this](pbf_reader& in) {
      values_.clear();
      for (pbf_reader sample = Message(in); sample.next(kValues);)
        AppendNumbers(sample, values_);
      for (size_t i = 0; i < std::min(values_.size(), columns_.size()); ++i) {
        const auto value = static_cast<int64_t>(values_[i]);
        columns_[i].has_negative |= value < 0;
        columns_[i].absolute_sum += std::abs(static_cast<double>(value));
        columns_[i].positive_sum +=
            static_cast<double>(std::max<int64_t>(value, 0));
      }
    });
  }

  // Chooses the column of values as pprof does: the default one, else the last.
  // One with negative values gives way to the last that has none.
  void ReadSampleTypes() {
    ForEach(kSampleType, [this](pbf_reader& in) {
      const auto type = Numbers(Message(in));
      if (String(type[kType]) == ProfileData::Quantity::kTicksType)
        ticks_column_ = columns_.size();
      columns_.push_back({String(type[kType]), String(type[kUnit])});
    });
    if (columns_.empty()) throw std::runtime_error("it has no sample type");
    if (is_careful_) SurveyValues();
    const auto wanted = std::ranges::find(
        columns_, String(Values(kDefaultSampleType).back()), &Column::type);
    const size_t usual = std::min(
        static_cast<size_t>(wanted - columns_.begin()), columns_.size() - 1);
    weight_column_ = usual;
    for (size_t i = 0; i < columns_.size() && columns_[usual].has_negative;
         ++i) {
      if (!columns_[i].has_negative) weight_column_ = i;
    }
    const Column& column = columns_[weight_column_];
    data_.quantity = {Copy(column.type), Copy(column.unit)};
    if (weight_column_ != usual) {
      data_.warnings.push_back(
          fmt::format("{} has negative values, so {} is shown instead",
                      Copy(columns_[usual].type), column.type));
    }
  }

  // `count` units as nanoseconds, or 0 if the unit is no time or that
  // overflows.
  static int64_t NanosOf(uint64_t count, std::string_view unit) {
    const int64_t each = NanosIn(unit);
    return each != 0 && count <= static_cast<uint64_t>(INT64_MAX / each)
               ? static_cast<int64_t>(count) * each
               : 0;
  }

  void ChooseOtherColumns() {
    for (size_t index = 0; index < columns_.size(); ++index) {
      const Column& column = columns_[index];
      if (index == weight_column_ || index == ticks_column_) continue;
      if (column.absolute_sum > kMaxTotal) {
        data_.warnings.push_back(Copy(column.type) +
                                 " is left out, since its total is too large");
        continue;
      }
      const int64_t nanos = NanosIn(column.unit);
      const bool is_time =
          nanos != 0 &&
          column.absolute_sum * static_cast<double>(nanos) <= kMaxTotal;
      other_columns_.push_back({index, is_time ? nanos : 1});
      data_.other_values.push_back(
          {{Copy(column.type),
            is_time ? ProfileData::Quantity::kTimeUnit : Copy(column.unit)},
           {}});
      if (index < weight_column_) ++data_.values_before;
    }
  }

  void ReadHead() {
    ReadSampleTypes();
    std::array<uint64_t, 8> period_type = {};
    ForEach(kPeriodType,
            [&](pbf_reader& in) { period_type = Numbers(Message(in)); });
    const int64_t period =
        NanosOf(Values(kPeriod).back(), String(period_type[kUnit]));
    int64_t nanos_in_value = NanosIn(data_.quantity.unit);
    // Counts of samples are time too, if the period is.
    const bool counts_ticks =
        ticks_column_ == weight_column_ && nanos_in_value == 0;
    if (counts_ticks) nanos_in_value = period;
    if (columns_[weight_column_].positive_sum *
            static_cast<double>(nanos_in_value) >
        kMaxTotal) {
      nanos_in_value = 0;
      data_.warnings.emplace_back(
          "by its units and its period this profile would cover decades, so "
          "its values are shown as they are stored");
    }
    if (counts_ticks && nanos_in_value != 0)
      data_.quantity.type = String(period_type[kType]);
    if (counts_ticks && nanos_in_value == 0) ticks_column_.reset();
    if (nanos_in_value != 0) {
      data_.quantity.unit = ProfileData::Quantity::kTimeUnit;
      weight_of_value_ = nanos_in_value;
    }
    ChooseOtherColumns();
    data_.period = data_.quantity.is_time() ? period : 0;
    data_.start_time = Nanos(Values(kStartTime).back());
    data_.stats.duration = Nanos(Values(kDuration).back());
    data_.source = "another tool";
    data_.has_loss_counts = false;
    for (const uint64_t index : Values(kComment)) ReadComment(String(index));
  }

  // A file that pprof has merged holds the comments of each of its parts.
  void ReadComment(std::string_view text) {
    const auto take = [&text](std::string_view prefix) {
      const bool matches = text.starts_with(prefix);
      if (matches) text.remove_prefix(prefix.size());
      return matches;
    };
    if (take(kSourceComment)) {
      data_.source = Copy(text);
    } else if (take(kWarningComment)) {
      data_.warnings.push_back(Copy(text));
    } else if (take(kNamingComment) &&
               text.rfind(kNamingSeparator) != std::string::npos) {
      const size_t gap = text.rfind(kNamingSeparator);
      data_.naming_problems[Copy(text.substr(0, gap))] =
          Copy(text.substr(gap + kNamingSeparator.size()));
    } else if (take(kScaleComment) && !data_.quantity.is_time()) {
      data_.quantity.scale = std::max<Weight>(TakeNumber(text), 1);
    } else if (take(kHeapComment)) {
      constexpr size_t kMaxPoints = 10'000;
      ProfileData::HeapFacts& heap =
          data_.heap = {TakeNumber(text), TakeNumber(text), TakeNumber(text)};
      while (!text.empty() && heap.live_bytes.size() < kMaxPoints)
        heap.live_bytes.push_back({Nanos(TakeNumber(text)), TakeNumber(text)});
    } else if (take(kSpansComment)) {
      ReadSpanTally(text);
    } else if (take(kTagComment)) {
      const size_t equals = std::min(text.find('='), text.size());
      data_.tags[Copy(text.substr(0, equals))] = Copy(Slice(text, equals + 1));
    } else if (take(kStatsComment)) {
      data_.has_loss_counts = data_.quantity.is_time();
      // The first three counts are worked out from the samples.
      for (int i = 0; i < 3; ++i) TakeNumber(text);
      ProfileStats& stats = data_.stats;
      stats.guessed_samples += static_cast<uint64_t>(TakeNumber(text));
      stats.missed_time = std::min(stats.missed_time, Nanos::max() / 2) +
                          Nanos(TakeNumber(text));
    }
  }

  void ReadSpanTally(std::string_view text) {
    const size_t colon = std::min(text.find(':'), text.size());
    editor_.Charge(16 * text.size());
    SpanTally& tally = data_.span_tallies[Copy(Slice(text, colon + 1))];
    text = text.substr(0, colon);
    tally.lost += static_cast<uint64_t>(TakeNumber(text));
    tally.seconds += static_cast<double>(TakeNumber(text)) / 1e6;
    for (uint32_t pair = 0; pair < SpanTally::kBuckets && !text.empty();
         ++pair) {
      const auto bucket = static_cast<uint32_t>(
          std::min<int64_t>(TakeNumber(text), SpanTally::kBuckets - 1));
      tally.counts[bucket] += static_cast<uint64_t>(TakeNumber(text));
    }
  }

  void ReadMapping(const std::array<uint64_t, 8>& fields) {
    const std::string path = Copy(String(fields[kPath]));
    Place& place = places_[fields[kId]];
    for (size_t origin = 1; origin < kOriginCount; ++origin) {
      if (path.empty() || path != LanguageOf(origin).mapping) continue;
      place.origin = static_cast<ProfileData::Origin>(origin);
      return;
    }
    place.mapping = static_cast<uint32_t>(data_.mappings.size());
    data_.mappings.push_back({path, FromHex(Copy(String(fields[kBuildId]))),
                              fields[kStart], fields[kLimit],
                              fields[kFileOffset]});
  }

  void ReadLocation(pbf_reader in) {
    const auto fields = Numbers(in);
    const Place place = fields[kMappingId] != 0
                            ? Find(places_, fields[kMappingId], "mapping")
                            : Place();
    ProfileData::Location location = {place.mapping, fields[kAddress], {}};
    while (in.next(kLine)) {
      const auto line = Numbers(Message(in));
      Function& function = Find(functions_, line[kFunctionId], "function");
      std::optional<uint32_t>& id =
          function.ids[static_cast<size_t>(place.origin)];
      if (!id)
        id = editor_.FunctionOf({Copy(function.name), Copy(function.file),
                                 place.origin, function.start_line});
      location.lines.push_back({*id, static_cast<uint32_t>(line[kLineNumber])});
      CheckStackDepth(location.lines.size());
    }
    // Most writers number them from 1, and then an id needs no search.
    if (fields[kId] == locations_in_order_ + 1 && locations_.empty()) {
      ++locations_in_order_;
    } else {
      locations_[fields[kId]] = static_cast<uint32_t>(data_.locations.size());
    }
    data_.locations.push_back(std::move(location));
  }

  static void ReadSpanNumber(std::string_view key, int64_t number,
                             Sample& sample) {
    constexpr int64_t kMax = int64_t{1} << 60;
    KeptSpan& span = sample.span;
    if (key == kInSpanLabel) {
      sample.context.spans.push_back(static_cast<SpanId>(number));
      CheckLimit(sample.context.spans.size(), 64, "a sample is in more",
                 " spans");
    }
    if (key == kSpanIdLabel) span.id = static_cast<SpanId>(number);
    if (key == kSpanEndLabel)
      span.end = Nanos(std::clamp<int64_t>(number, 0, kMax));
    if (key == kSpanDurationLabel)
      span.duration = Nanos(std::clamp<int64_t>(number, 0, kMax));
    if (key == kSpanStandsForLabel) {
      span.stands_for =
          std::clamp(std::abs(static_cast<double>(number)) / 1000, 1.0, 1e12);
      span.is_scaled = number < 0;
    }
  }

  void ReadLabel(const std::array<uint64_t, 8>& fields, Sample& sample) {
    ProfileData::Context& context = sample.context;
    const std::string_view key = String(fields[kKey]);
    const std::string_view text = String(fields[kText]);
    if (fields[kText] == 0) {
      if (key == kProcessLabel) context.process = fields[kNumber];
      if (key == kThreadLabel) context.thread = fields[kNumber];
      if (key == kTimeLabel) sample.time = Nanos(fields[kNumber]);
      if (key == kParentLabel) sample.parent = fields[kNumber];
      for (const auto& [kind, name] : kHolderLabels) {
        if (key == name)
          sample.holder = {static_cast<uint32_t>(fields[kNumber]), kind};
      }
      ReadSpanNumber(key, static_cast<int64_t>(fields[kNumber]), sample);
      return;
    }
    for (auto state = VmState::kGuest;
         key == kStateLabel && state <= VmState::kOther;
         state = static_cast<VmState>(static_cast<int>(state) + 1)) {
      if (text == NameOf(state)) context.state = state;
    }
    CheckLimit(label_bytes_ += key.size() + text.size() + 1, 1 << 16,
               "a sample's labels take more", " bytes");
    if (key == kThreadNameLabel) {
      context.thread_name = text;
    } else if (key == kCommandLabel) {
      context.command = text;
    } else if (key == kSpanNameLabel) {
      sample.span.name = text;
    } else if (key == kTraceLabel) {
      sample.span.trace_id = text;
    } else if (key == kEstimatedLabel) {
      context.is_estimated = true;
    } else if (key == kThreadStateLabel) {
      const auto* name = std::ranges::find(kThreadStateNames, text);
      if (name != std::end(kThreadStateNames))
        context.thread_state =
            static_cast<ThreadState>(name - kThreadStateNames);
    } else if (key != kStateLabel) {
      context.labels.emplace_back(key, text);
    }
  }

  void ReadSample(pbf_reader in) {
    ids_.clear();
    values_.clear();
    label_bytes_ = 0;
    Sample& sample = samples_[0];
    sample.context = {};
    sample.time.reset();
    sample.parent = 0;
    sample.holder = {};
    sample.span = {};
    while (in.next()) {
      if (in.tag() == kLocationIds || in.tag() == kValues) {
        AppendNumbers(in, in.tag() == kValues ? values_ : ids_);
      } else {
        in.tag() == kLabel ? ReadLabel(Numbers(Message(in)), sample)
                           : in.skip();
      }
    }
    if (sample.span.id != 0) {
      const size_t known = data_.contexts.size();
      sample.span.context = editor_.ContextOf(sample.context);
      editor_.Charge(2 * sizeof(KeptSpan) + label_bytes_ +
                     (data_.contexts.size() - known) * (1024 + label_bytes_));
      return data_.spans.push_back(std::move(sample.span));
    }
    if (values_.size() != columns_.size())
      throw std::runtime_error("a sample has the wrong number of values");
    uint64_t weight = values_[weight_column_];
    total_ +=
        static_cast<double>(weight) * static_cast<double>(weight_of_value_);
    if (!is_careful_ && total_ > kMaxTotal) throw UnfitValues();
    if (static_cast<int64_t>(weight) < 0) {
      ++negative_samples_;
      if (other_columns_.empty()) return;
      weight = 0;
    }
    sample.other_weights.clear();
    for (OtherColumn& column : other_columns_) {
      const auto value = static_cast<int64_t>(values_[column.index]);
      column.total += std::abs(static_cast<double>(value)) *
                      static_cast<double>(column.weight_of_value);
      if (!is_careful_ && column.total > kMaxTotal) throw UnfitValues();
      sample.other_weights.push_back(value * column.weight_of_value);
    }
    sample.stack.resize(ids_.size());
    std::ranges::transform(ids_, sample.stack.begin(), [this](uint64_t id) {
      return id - 1 < locations_in_order_ ? static_cast<uint32_t>(id - 1)
                                          : Find(locations_, id, "location");
    });
    sample.weight = static_cast<Weight>(weight) * weight_of_value_;
    sample.ticks = ticks_column_
                       ? static_cast<uint64_t>(std::max<int64_t>(
                             static_cast<int64_t>(values_[*ticks_column_]), 0))
                   : data_.quantity.is_time() && data_.period != 0
                       ? static_cast<uint64_t>(sample.weight / data_.period)
                       : 0;
    data_.stacks.Prefetch(sample.stack);
    AddWaitingSample();
    std::swap(sample, samples_[1]);
    has_waiting_sample_ = true;
  }

  // Each is added one turn late, once its place in the table has been loaded.
  void AddWaitingSample() {
    Sample& sample = samples_[1];
    if (!has_waiting_sample_) return;
    const size_t ticks_before = data_.timeline.size();
    const uint32_t index = editor_.AddChecked(
        sample.stack, sample.context, sample.ticks, sample.weight, sample.time);
    if (data_.timeline.size() > ticks_before)
      data_.timeline.back().holder = sample.holder;
    if (sample.parent != 0)
      data_.parents[sample.context.process] = sample.parent;
    CheckLimit(uint64_t{data_.samples.size()} * other_columns_.size(), 1 << 26,
               "its samples have more", " values");
    for (size_t i = 0; i < other_columns_.size(); ++i) {
      std::vector<Weight>& weights = data_.other_values[i].weights;
      weights.resize(data_.samples.size());
      weights[index] += sample.other_weights[i];
    }
  }

  struct Function {
    std::string_view name;
    std::string_view file;
    uint32_t start_line = 0;
    std::optional<uint32_t> ids[kOriginCount] = {};  // In the profile.
  };
  struct Place {
    uint32_t mapping = ProfileData::kNoMapping;
    ProfileData::Origin origin = ProfileData::Origin::kNative;
  };

  std::string_view bytes_;
  FieldSpans spans_;
  size_t offset_ = 0;  // Of the field being read.
  ProfileData& data_;
  LimitedEditor editor_;
  const bool is_careful_;
  std::vector<std::string_view> strings_;
  std::vector<Column> columns_;
  std::vector<OtherColumn> other_columns_;
  double total_ = 0;  // A negative value counts as a huge one.
  uint64_t negative_samples_ = 0;
  size_t weight_column_ = 0;
  std::optional<size_t> ticks_column_;
  Weight weight_of_value_ = 1;
  size_t label_bytes_ = 0;  // Of the sample being read.
  std::unordered_map<uint64_t, Place> places_;
  std::unordered_map<uint64_t, Function> functions_;
  uint64_t locations_in_order_ = 0;
  std::unordered_map<uint64_t, uint32_t> locations_;  // Those after them.
  std::vector<uint64_t> ids_;
  std::vector<uint64_t> values_;
  Sample samples_[2];  // The one being read, and the one that waits.
  bool has_waiting_sample_ = false;
};

Status RefusalAt(size_t offset, const char* cause) {
  return {StatusCode::kInvalidArgument,
          fmt::format("at offset {}: {}", offset, cause)};
}

constexpr char kNotPprof[] = "it is cut short, or is not a pprof profile";

Status ReadWith(Reader reader) {
  try {
    reader.Read();
  } catch (const protozero::exception&) {
    return RefusalAt(reader.offset(), kNotPprof);
  } catch (const std::runtime_error& error) {
    return RefusalAt(reader.offset(), error.what());
  }
  return {};
}

}  // namespace

Status CheckPprofStart(std::string_view unpacked) {
  size_t offset = 0;
  try {
    SurveyFields(unpacked, &offset);
  } catch (const protozero::end_of_buffer_exception&) {
    return {};  // The rest of the file has not been read yet.
  } catch (const protozero::exception&) {
    return RefusalAt(offset, kNotPprof);
  } catch (const std::runtime_error& error) {
    return RefusalAt(offset, error.what());
  }
  return {};
}

Status ReadPprof(std::string_view unpacked, ProfileData* data) try {
  return ReadWith(Reader(unpacked, *data, /*is_careful=*/false));
} catch (const UnfitValues&) {
  *data = {};
  return ReadWith(Reader(unpacked, *data, /*is_careful=*/true));
}

}  // namespace tickwalk::internal

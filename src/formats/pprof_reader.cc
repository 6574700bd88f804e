#include <fmt/format.h>

#include <array>
#include <charconv>
#include <protozero/pbf_reader.hpp>
#include <sstream>
#include <stdexcept>
#include <unordered_map>

#include "formats/named_stacks.h"
#include "formats/pprof.h"
#include "formats/profile_assembler.h"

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

// A repeated number, packed or not.
void AppendNumbers(pbf_reader& in, std::vector<uint64_t>& numbers) {
  if (in.wire_type() == pbf_wire_type::varint)
    return numbers.push_back(in.get_uint64());
  const protozero::data_view packed = Message(in).data();
  for (const char* at = packed.data(); at != packed.data() + packed.size();) {
    if (numbers.size() > kMaxStackDepth)
      throw std::runtime_error(TooDeepMessage());
    numbers.push_back(
        protozero::decode_varint(&at, packed.data() + packed.size()));
  }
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

class Reader {
 public:
  Reader(std::string_view bytes, ProfileData& data)
      : bytes_(bytes), data_(data), assembler_(data) {}

  size_t offset() const { return offset_; }

  // Fields come in any order, so each pass reads only what earlier ones allow.
  void Read() {
    ForEach(kStringTable, [this](pbf_reader& in) {
      const protozero::data_view text = Message(in).data();
      strings_.emplace_back(text.data(), text.size());
    });
    ReadHead();
    ForEach(kMapping,
            [this](pbf_reader& in) { ReadMapping(Numbers(Message(in))); });
    ForEach(kFunction, [this](pbf_reader& in) {
      const auto fields = Numbers(Message(in));
      const std::string name =
          String(fields[fields[kName] != 0 ? kName : kSystemName]);
      functions_[fields[kId]] = {
          name.empty() ? ProfileData::kUnknownName : name,
          String(fields[kFile])};
    });
    ForEach(kLocation, [this](pbf_reader& in) { ReadLocation(Message(in)); });
    ForEach(kSample, [this](pbf_reader& in) { ReadSample(Message(in)); });
  }

 private:
  template <typename Visitor>
  void ForEach(ProfileField field, Visitor visit) {
    offset_ = 0;
    for (pbf_reader in(bytes_.data(), bytes_.size()); in.next();
         offset_ = bytes_.size() - in.length()) {
      in.tag() == field ? visit(in) : in.skip();
    }
  }

  std::string String(uint64_t index) const {
    if (index >= strings_.size())
      throw std::runtime_error("a string is missing");
    return std::string(strings_[static_cast<size_t>(index)]);
  }

  template <typename Map>
  static const auto& Find(const Map& map, uint64_t id, const char* what) {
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

  void ReadHead() {
    const std::string wanted = String(Values(kDefaultSampleType).back());
    bool found = false;
    ForEach(kSampleType, [&](pbf_reader& in) {
      const auto type = Numbers(Message(in));
      if (String(type[kType]) == "samples") ticks_column_ = columns_;
      if (!found) {  // Else the last, as pprof takes it.
        weight_column_ = columns_;
        unit_ = NanosIn(String(type[kUnit]));
        data_.is_wall = String(type[kType]) == "wall";
        found = String(type[kType]) == wanted;
      }
      ++columns_;
    });
    if (columns_ == 0) throw std::runtime_error("it has no sample type");
    int64_t period = 0;
    ForEach(kPeriodType, [&](pbf_reader& in) {
      period = NanosIn(String(Numbers(Message(in))[kUnit]));
    });
    period *= static_cast<int64_t>(
        std::min<uint64_t>(Values(kPeriod).back(), 1'000'000'000));
    // Counts of samples are time too, if the period is.
    if (unit_ == 0 && ticks_column_ == weight_column_) unit_ = period;
    data_.has_time = unit_ != 0;
    if (!data_.has_time) unit_ = kUnitOfCounts.count();
    data_.period = Nanos(!data_.has_time ? unit_
                         : period > 0    ? period
                                         : 1'000'000);
    data_.start_time = Nanos(Values(kStartTime).back());
    data_.stats.duration = Nanos(Values(kDuration).back());
    data_.source = "another tool";
    for (const uint64_t index : Values(kComment)) ReadComment(String(index));
  }

  void ReadComment(const std::string& comment) {
    if (comment.starts_with(kSourceComment))
      data_.source = comment.substr(kSourceComment.size());
    if (!comment.starts_with(kStatsComment)) return;
    ProfileStats& stats = data_.stats;
    int64_t missed = 0;
    std::istringstream(comment.substr(kStatsComment.size())) >>
        stats.lost_samples >> stats.spoiled_samples >>
        stats.truncated_samples >> stats.guessed_samples >> missed;
    stats.missed_time = Nanos(missed);
  }

  void ReadMapping(const std::array<uint64_t, 8>& fields) {
    const std::string path = String(fields[kPath]);
    Place& place = places_[fields[kId]];
    if (path == kOriginMappings[1] || path == kOriginMappings[2]) {
      place.origin = path == kOriginMappings[1]
                         ? ProfileData::Origin::kGenerated
                         : ProfileData::Origin::kInterpreted;
      return;
    }
    place.mapping = static_cast<uint32_t>(data_.mappings.size());
    data_.mappings.push_back({path, FromHex(String(fields[kBuildId])),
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
      const ProfileData::Function& function =
          Find(functions_, line[kFunctionId], "function");
      location.lines.push_back({assembler_.functions().Intern(
                                    function.name, function.file, place.origin),
                                static_cast<uint32_t>(line[kLineNumber])});
    }
    locations_[fields[kId]] = static_cast<uint32_t>(data_.locations.size());
    data_.locations.push_back(std::move(location));
  }

  void ReadLabel(const std::array<uint64_t, 8>& fields,
                 ProfileData::Context& context,
                 std::optional<Nanos>& time) const {
    const std::string key = String(fields[kKey]);
    const std::string text = String(fields[kText]);
    if (fields[kText] == 0) {
      if (key == kProcessLabel) context.process = fields[kNumber];
      if (key == kThreadLabel) context.thread = fields[kNumber];
      if (key == kTimeLabel) time = Nanos(fields[kNumber]);
      return;
    }
    for (auto state = VmState::kGuest;
         key == kStateLabel && state <= VmState::kOther;
         state = static_cast<VmState>(static_cast<int>(state) + 1)) {
      if (text == NameOf(state)) context.state = state;
    }
    if (key == kThreadNameLabel) {
      context.thread_name = text;
    } else if (key != kStateLabel) {
      context.labels.emplace_back(key, text);
    }
  }

  void ReadSample(pbf_reader in) {
    ids_.clear();
    values_.clear();
    ProfileData::Context context;
    std::optional<Nanos> time;
    while (in.next()) {
      if (in.tag() == kLocationIds || in.tag() == kValues) {
        AppendNumbers(in, in.tag() == kValues ? values_ : ids_);
      } else {
        in.tag() == kLabel ? ReadLabel(Numbers(Message(in)), context, time)
                           : in.skip();
      }
    }
    if (values_.size() != columns_)
      throw std::runtime_error("a sample has the wrong number of values");
    const uint64_t weight = values_[weight_column_];
    if (weight > static_cast<uint64_t>(INT64_MAX / unit_))
      throw std::runtime_error("a value is negative or too large");
    stack_.clear();
    for (const uint64_t id : ids_)
      stack_.push_back(Find(locations_, id, "location"));
    const Nanos total(static_cast<int64_t>(weight) * unit_);
    assembler_.Add(stack_, context,
                   ticks_column_ ? values_[*ticks_column_]
                                 : static_cast<uint64_t>(total / data_.period),
                   total, time);
  }

  struct Place {
    uint32_t mapping = ProfileData::kNoMapping;
    ProfileData::Origin origin = ProfileData::Origin::kNative;
  };

  std::string_view bytes_;
  size_t offset_ = 0;  // Of the field being read.
  ProfileData& data_;
  ProfileAssembler assembler_;
  std::vector<std::string_view> strings_;
  size_t columns_ = 0;
  size_t weight_column_ = 0;
  std::optional<size_t> ticks_column_;
  int64_t unit_ = 0;  // Of the weight, in nanoseconds.
  std::unordered_map<uint64_t, Place> places_;
  std::unordered_map<uint64_t, ProfileData::Function> functions_;
  std::unordered_map<uint64_t, uint32_t> locations_;
  std::vector<uint64_t> ids_;
  std::vector<uint64_t> values_;
  std::vector<uint32_t> stack_;
};

}  // namespace

Status ReadPprof(std::string_view unpacked, ProfileData* data) {
  Reader reader(unpacked, *data);
  std::string cause;
  try {
    reader.Read();
    return {};
  } catch (const protozero::exception&) {
    cause = "it is cut short, or is not a pprof profile";
  } catch (const std::runtime_error& error) {
    cause = error.what();
  }
  return {StatusCode::kInvalidArgument,
          fmt::format("at offset {}: {}", reader.offset(), cause)};
}

}  // namespace tickwalk::internal

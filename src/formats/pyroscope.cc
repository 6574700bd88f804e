#include "formats/pyroscope.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analysis/values.h"
#include "base/guarded_call.h"
#include "formats/pprof.h"
#include "model/heap_values.h"
#include "model/profile_editor.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

constexpr char kServiceTag[] = "service_name";

bool IsInLabelName(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}
bool StartsLabelName(std::string_view name) {
  return !name.empty() && (name[0] < '0' || name[0] > '9') &&
         !name.starts_with("__");
}

// Each set of labels becomes a series on the server, so ids, addresses and
// command lines are left out.
ProfileData::Context ReduceContext(const ProfileData& data,
                                   const ProfileData::Context& context) {
  std::map<std::string, std::string> labels;
  for (const auto& [key, value] : context.labels) {
    std::string name = key == ProfileData::kSpanLabel ? "span_name" : key;
    std::ranges::replace_if(name, std::not_fn(IsInLabelName), '_');
    if (!StartsLabelName(name)) name.insert(0, "label_");
    const bool is_address =
        value.starts_with("0x") &&
        (key == ProfileData::kLockLabel || key == ProfileData::kAwaitsLabel);
    if (value.empty() || is_address || data.tags.contains(name)) continue;
    labels[name] += labels[name].empty() ? value : "," + value;
  }
  if (context.thread_state != ThreadState::kUnknown &&
      HasValue(data, ProfileData::Quantity::kWallType))
    labels.emplace("thread_state",
                   kThreadStateNames[static_cast<int>(context.thread_state)]);
  if (context.is_estimated) labels.emplace("estimated", "yes");
  return {.thread_name = {}, .labels = {labels.begin(), labels.end()}};
}

std::string NameOfSeries(const std::map<std::string, std::string>& tags) {
  std::string labels;
  for (const auto& [key, value] : tags) {
    if (key != kServiceTag)
      labels += fmt::format("{}{}={}", labels.empty() ? "" : ",", key, value);
  }
  return fmt::format("{}{{{}}}", tags.at(kServiceTag), labels);
}

// Some of a profile's values, for as many of its samples as one request holds.
class Part {
 public:
  Part(const ProfileData& whole,
       const std::vector<ProfileData::OtherValue>& values)
      : whole_(whole), values_(values), locations_(whole.locations.size()) {
    data_.quantity = values[0].quantity;
    for (size_t i = 1; i < values.size(); ++i)
      data_.other_values.push_back({values[i].quantity, {}});
    const bool is_heap = IsHeapValue(data_.quantity.type);
    data_.heap.interval =
        is_heap ? std::max<int64_t>(whole.heap.interval, 1) : 0;
    data_.period =
        is_heap ? 0
                : std::max<Weight>(whole.period, 1);  // The server refuses 0.
    data_.has_loss_counts = false;
    data_.source = whole.source;
    data_.stats.duration = whole.stats.duration;
  }

  // The limits are 16,000 samples and 4 MiB unpacked.
  bool is_full() const {
    return data_.samples.size() >= 15'000 || bytes_ > 3 << 20;
  }

  void Add(size_t index, const ProfileData::Context& context) {
    const ProfileData::Sample& sample = whole_.samples[index];
    std::vector<uint32_t> stack;
    for (const uint32_t location : whole_.stacks[sample.stack])
      stack.push_back(LocationOf(location));
    const size_t known = data_.samples.size();
    const uint32_t own =
        editor_.AddSample(stack, context, data_.period != 0 ? sample.ticks : 0,
                          values_[0].weights[index]);
    for (size_t i = 1; i < values_.size(); ++i) {
      data_.other_values[i - 1].weights.resize(data_.samples.size());
      data_.other_values[i - 1].weights[own] += values_[i].weights[index];
    }
    if (own == known)
      bytes_ += 64 + 3 * stack.size() + 12 * context.labels.size();
  }

  // Two profiles of one series and one millisecond would pass for copies.
  IngestRequest Finish(int64_t number) {
    using namespace std::chrono;
    data_.start_time = whole_.start_time + milliseconds(number);
    RecountStats(data_);
    IngestRequest request = {
        {{"name", NameOfSeries(whole_.tags)},
         {"from", std::to_string(whole_.start_time / seconds(1))},
         {"until", std::to_string((whole_.start_time + whole_.stats.duration) /
                                  seconds(1))},
         {"format", "pprof"},
         {"spyName", "tickwalk"}},
        {}};
    if (data_.period != 0)
      request.query.emplace_back(
          "sampleRate", std::to_string(seconds(1) / Nanos(data_.period)));
    WritePprof(data_, [&](std::string_view piece) { request.body += piece; });
    return request;
  }

 private:
  // Without its address, so that a line's instructions count as one.
  uint32_t LocationOf(uint32_t location) {
    std::optional<uint32_t>& own = locations_[location];
    if (own) return *own;
    std::vector<SourceFrame> frames;
    for (const ProfileData::Line& line : whole_.locations[location].lines) {
      const ProfileData::Function& function = whole_.functions[line.function];
      frames.push_back(
          {function.name, function.file, line.number, function.start_line});
    }
    size_t function = data_.functions.size();
    own = editor_.LocationOf(frames, ProfileData::Origin::kNative);
    bytes_ += 8 + 12 * frames.size();
    for (; function < data_.functions.size(); ++function)
      bytes_ += 24 + data_.functions[function].name.size() +
                data_.functions[function].file.size();
    return *own;
  }

  const ProfileData& whole_;
  const std::vector<ProfileData::OtherValue>& values_;
  ProfileData data_;
  ProfileEditor editor_{data_};
  std::vector<std::optional<uint32_t>> locations_;  // By the whole's.
  size_t bytes_ = 0;  // Unpacked, and a little over.
};

}  // namespace

Status CheckTagsForPyroscope(const std::map<std::string, std::string>& tags) {
  if (!tags.contains(kServiceTag))
    return Refusal(
        "pushing needs the tag service_name, which names the application");
  for (const auto& [key, value] : tags) {
    const char* fault =
        !StartsLabelName(key) || !std::ranges::all_of(key, IsInLabelName)
            ? "a key has only letters, digits and _, and starts with no digit "
              "and no __"
        : key == kServiceTag &&
                !std::ranges::all_of(value,
                                     [](char letter) {
                                       return IsInLabelName(letter) ||
                                              letter == '-' || letter == '.' ||
                                              letter == '/';
                                     })
            ? "its value has only letters, digits and _ - . /"
        : value.empty() || value.find_first_of(",{}") != std::string::npos ||
                value != Printable(value) || value.front() == ' ' ||
                value.back() == ' '
            ? "a value has no comma, brace or control character, and no space "
              "at either end"
            : nullptr;
    if (fault != nullptr)
      return Refusal(fmt::format("Pyroscope cannot take the tag '{}': {}",
                                 Printable(key), fault));
  }
  return {};
}

std::vector<IngestRequest> MakeIngestRequests(const ProfileData& data) {
  std::vector<ProfileData::Context> contexts;
  for (const ProfileData::Context& context : data.contexts)
    contexts.push_back(ReduceContext(data, context));
  std::vector<IngestRequest> requests;
  for (const bool is_heap : {false, true}) {
    std::vector<ProfileData::OtherValue> values;
    for (const ProfileData::Quantity& value : ListValues(data)) {
      if (value.type != ProfileData::Quantity::kTicksType &&
          IsHeapValue(value.type) == is_heap)
        values.push_back({value, WeightsOf(data, value.type)});
    }
    std::unique_ptr<Part> part;
    const auto finish = [&] {
      if (part) requests.push_back(part->Finish(std::ssize(requests)));
      part.reset();
    };
    for (size_t i = 0; i < data.samples.size(); ++i) {
      if (std::ranges::none_of(values,
                               [i](const ProfileData::OtherValue& value) {
                                 return value.weights[i] > 0;
                               }))
        continue;
      if (!part) part = std::make_unique<Part>(data, values);
      part->Add(i, contexts[data.samples[i].context]);
      if (part->is_full()) finish();
    }
    finish();
  }
  return requests;
}

}  // namespace tickwalk::internal

#include "profile/aggregator.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

// The index of the item for `key`, which is appended if the key is new.
template <typename Index, typename Key, typename Item>
uint32_t FindOrAppend(Index& index, const Key& key, std::vector<Item>& items,
                      const Item& item) {
  if (const auto found = index.find(key); found != index.end())
    return found->second;
  items.push_back(item);
  return index.emplace(key, static_cast<uint32_t>(items.size() - 1))
      .first->second;
}

bool IsReturnAddress(const SampleView& sample, size_t index) {
  const FrameKind kind = sample.kinds[index];
  if (kind != FrameKind::kNative && kind != FrameKind::kGenerated &&
      kind != FrameKind::kStub)
    return false;
  // The pc itself comes after the interpreted frames that it runs.
  while (index > 0 && sample.kinds[index - 1] == FrameKind::kInterpreted)
    --index;
  return index > 0 && sample.kinds[index - 1] != FrameKind::kSignal;
}

ProfileData::Context ContextOf(const SampleView& sample) {
  ProfileData::Context context = {
      sample.thread, {}, sample.state, sample.process};
  std::string_view rest = sample.labels;
  const auto take = [&rest] {
    const std::string_view text = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    return std::string(text);
  };
  std::map<std::string, std::string>
      labels;  // The first of a key is the innermost.
  while (!rest.empty()) {
    std::string key = take();
    labels.emplace(std::move(key), take());
  }
  context.labels.assign(labels.begin(), labels.end());
  return context;
}

}  // namespace

Profile RawProfile::Name() && {
  Symbolize(data, sources, naming);
  return ProfileData::Wrap(std::move(data));
}

// An estimate, with the indexes and the slack of growing vectors.
bool Aggregator::IsOverLimit() const {
  const ProfileData& data = batch_->data;
  return 8 * batch_->frames +
             160 * (data.samples.size() + data.locations.size()) +
             1024 * (data.contexts.size() + data.functions.size()) +
             2 * sizeof(ProfileData::Tick) * data.timeline.size() >
         plan_.memory_limit;
}

uint32_t Aggregator::LocationOf(const SampleView& sample,
                                const ModuleLayout& layout, size_t index) {
  const uintptr_t address = ToAddress(sample.frames[index]) -
                            (IsReturnAddress(sample, index) ? 1 : 0);
  const FrameKind kind = sample.kinds[index];
  const bool is_guest = kind == FrameKind::kGenerated ||
                        kind == FrameKind::kStub ||
                        kind == FrameKind::kInterpreted;
  std::optional<ModuleLayout::Place> place =
      is_guest ? std::nullopt : layout.Locate(address, sample.libraries);
  if (!place && !is_guest)
    place = layout.Locate(subject_.TwinOf(sample.process, address), {});
  if (place) {
    return FindOrAppend(batch_->locations, Key(place->identity, place->offset),
                        batch_->data.locations, {});
  }
  const Subject::SourceFrames frames =
      subject_.DescribeCode(sample.process, address, sample.time);
  if (!frames.empty()) {
    return NamedLocation(frames, kind == FrameKind::kInterpreted
                                     ? ProfileData::Origin::kInterpreted
                                     : ProfileData::Origin::kGenerated);
  }
  return is_guest ? MarkerLocation(ProfileData::kUnknownName)
                  : FindOrAppend(batch_->unplaced, Key(sample.process, address),
                                 batch_->data.locations, {});
}

std::vector<ProfileData::Line> Aggregator::LinesOf(
    const Subject::SourceFrames& frames, ProfileData::Origin origin) {
  std::vector<ProfileData::Line> lines;
  for (const SymbolReader::SourceFrame& frame : frames) {
    lines.push_back(
        {batch_->functions.Intern(frame.function, frame.file, origin),
         frame.line});
  }
  return lines;
}

uint32_t Aggregator::NamedLocation(const Subject::SourceFrames& frames,
                                   ProfileData::Origin origin) {
  const ProfileData::Location location = {.lines = LinesOf(frames, origin)};
  std::vector<uint32_t> key;
  for (const ProfileData::Line& line : location.lines)
    key.insert(key.end(), {line.function, line.number});
  return FindOrAppend(batch_->named_locations, batch_->named_lines.Intern(key),
                      batch_->data.locations, location);
}

// A runtime may write about its code long after that has run.
void Aggregator::NameUnplaced() {
  for (const auto& [key, index] : batch_->unplaced) {
    const auto address = static_cast<uintptr_t>(key.second);
    batch_->data.locations[index] = {
        .address = address,
        .lines = LinesOf(subject_.DescribeLateCode(key.first, address),
                         ProfileData::Origin::kGenerated)};
  }
}

// A thread often gets its name after it starts, and cannot be asked once gone.
void Aggregator::NoteThread(const SampleView& sample) {
  ThreadInfo& info = batch_->threads[sample.thread];
  if (sample.time < info.next_look) return;
  info.next_look = sample.time + std::chrono::milliseconds(250);
  if (std::string name = subject_.NameOfThread(sample); !name.empty())
    info.name = std::move(name);
}

uint32_t Aggregator::Charge(const ProfileData::Context& described,
                            uint64_t ticks, Nanos weight) {
  ProfileData& data = batch_->data;
  const uint32_t stack = data.stacks.Intern(stack_);
  const uint32_t context =
      FindOrAppend(batch_->contexts, described, data.contexts, described);
  const uint32_t index = FindOrAppend(batch_->samples, Key(stack, context),
                                      data.samples, {stack, context, 0, {}});
  ProfileData::Sample& sample = data.samples[index];
  if (sample.weight == Nanos()) batch_->frames += stack_.size();
  sample.ticks += ticks;
  sample.weight += weight;
  data.stats.samples += ticks;
  data.stats.sampled_time += weight;
  return index;
}

void Aggregator::AddSample(const SampleView& sample) {
  stack_.clear();
  const uint64_t ticks = sample.updates_stats ? 1 : 0;
  if (IsOverLimit()) {
    stack_.push_back(MarkerLocation(ProfileData::kOverLimitName));
    Charge({}, ticks, sample.weight);
    return;
  }
  const ModuleLayout& layout = subject_.LayoutOf(sample);
  for (size_t i = 0; i < sample.frames.size(); ++i)
    stack_.push_back(LocationOf(sample, layout, i));
  ProfileStats uncounted;
  ProfileStats& stats = sample.updates_stats ? batch_->data.stats : uncounted;
  if (sample.is_spoiled) {
    stack_.push_back(MarkerLocation(ProfileData::kSpoiledName));
    ++stats.spoiled_samples;
  } else if (sample.end == WalkEnd::kGuestMoving) {
    stack_.push_back(MarkerLocation(ProfileData::kCollectingName));
  } else if (sample.frames.empty()) {
    stack_.push_back(MarkerLocation(ProfileData::kEmptyName));
  } else if (sample.end == WalkEnd::kGuessed) {
    ++stats.guessed_samples;
  } else if (sample.end != WalkEnd::kComplete) {
    stack_.push_back(MarkerLocation(ProfileData::kTruncatedName));
    ++stats.truncated_samples;
  }
  NoteThread(sample);
  const uint32_t index = Charge(ContextOf(sample), ticks, sample.weight);
  if (plan_.keep_times && ticks == 1)
    batch_->data.timeline.push_back(
        {index, sample.time.time_since_epoch(), sample.weight});
}

void Aggregator::AddLost(uint64_t samples, Nanos weight) {
  stack_.assign(1, MarkerLocation(ProfileData::kLostName));
  Charge({}, samples, weight);
  batch_->data.stats.lost_samples += samples;
}

RawProfile Aggregator::Take() {
  NameUnplaced();
  const ModuleCatalog& modules = subject_.catalog();
  const std::unique_ptr<Batch> taken =
      std::exchange(batch_, std::make_unique<Batch>());
  Batch& batch = *taken;
  RawProfile raw = {std::move(batch.data),
                    {},
                    plan_.symbolize ? Naming::kAll : Naming::kOnlyFromMemory};
  ProfileData& data = raw.data;
  data.period = plan_.period;
  Nanos first = Nanos::max();
  for (const ProfileData::Tick& tick : data.timeline)
    first = std::min(first, tick.time);
  for (ProfileData::Tick& tick : data.timeline) tick.time -= first;

  for (ProfileData::Context& context : data.contexts)
    context.thread_name = batch.threads[context.thread].name;

  std::map<uintptr_t, uint32_t> mappings;
  // pprof takes the first mapping for the program.
  std::vector<std::pair<Key, uint32_t>> places(batch.locations.begin(),
                                               batch.locations.end());
  std::partition(places.begin(), places.end(), [&](const auto& place) {
    const ModuleFile* file =
        modules.Find(static_cast<uintptr_t>(place.first.first));
    return file != nullptr && file->is_program;
  });
  for (const auto& [key, index] : places) {
    ProfileData::Location& location = data.locations[index];
    location.address = key.second;
    const ModuleFile* file = modules.Find(static_cast<uintptr_t>(key.first));
    if (file == nullptr) continue;
    location.address += file->code.begin;
    location.mapping =
        FindOrAppend(mappings, file->identity, data.mappings,
                     {file->path, file->build_id, file->code.begin,
                      file->code.end, file->code_file_offset});
    if (location.mapping == raw.sources.size())
      raw.sources.push_back({file->stable_path, file->image});
  }
  return raw;
}

}  // namespace tickwalk::internal

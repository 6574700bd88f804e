#include "profile/aggregator.h"

#include <algorithm>

#include "platform/thread_list.h"
#include "profile/guest_names.h"
#include "runtime/code_events.h"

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

}  // namespace

Profile RawProfile::Name() && {
  Symbolize(data, sources);
  return ProfileData::Wrap(std::move(data));
}

Aggregator::Aggregator(Nanos period) : period_(period) { modules_.Update(); }

uint32_t Aggregator::LocationOf(const SampleView& sample, size_t index) {
  const uintptr_t address = ToAddress(sample.frames[index]) -
                            (IsReturnAddress(sample, index) ? 1 : 0);
  const FrameKind kind = sample.kinds[index];
  if (kind == FrameKind::kGenerated || kind == FrameKind::kStub ||
      kind == FrameKind::kInterpreted) {
    const CodeSite site = FindCodeAt(address, sample.time);
    if (!site.code) return MarkerLocation(ProfileData::kUnknownName);
    return NamedLocation(DescribeGuestCode(site.code->description, site.offset),
                         kind == FrameKind::kInterpreted
                             ? ProfileData::Origin::kInterpreted
                             : ProfileData::Origin::kGenerated);
  }
  const ModuleCatalog::Place place =
      modules_.Locate(address, sample.libraries)
          .value_or(ModuleCatalog::Place{kOutsideModules, address});
  return FindOrAppend(batch_->locations, Key(place.identity, place.offset),
                      batch_->data.locations, {});
}

uint32_t Aggregator::NamedLocation(
    const std::vector<SymbolReader::SourceFrame>& frames,
    ProfileData::Origin origin) {
  ProfileData::Location location;
  std::vector<uint32_t> key;
  for (const SymbolReader::SourceFrame& frame : frames) {
    location.lines.push_back(
        {batch_->functions.Intern(frame.function, frame.file, origin),
         frame.line});
    key.insert(key.end(), {location.lines.back().function, frame.line});
  }
  return FindOrAppend(batch_->named_locations, batch_->named_lines.Intern(key),
                      batch_->data.locations, location);
}

// A thread often gets its name after it starts, and cannot be asked once gone.
void Aggregator::NoteThread(ThreadId thread, TimePoint time) {
  ThreadInfo& info = batch_->threads[thread];
  if (time < info.next_look) return;
  info.next_look = time + std::chrono::milliseconds(250);
  if (std::string name = ThreadName(thread); !name.empty())
    info.name = std::move(name);
}

void Aggregator::Charge(ThreadId thread, VmState state, uint64_t ticks,
                        Nanos weight) {
  ProfileData& data = batch_->data;
  const uint32_t stack = data.stacks.Intern(stack_);
  const uint32_t context =
      FindOrAppend(batch_->contexts, Key(thread, static_cast<uint64_t>(state)),
                   data.contexts, {thread, {}, state});
  ProfileData::Sample& sample =
      data.samples[FindOrAppend(batch_->samples, Key(stack, context),
                                data.samples, {stack, context, 0, {}})];
  sample.ticks += ticks;
  sample.weight += weight;
  data.stats.samples += ticks;
  data.stats.sampled_time += weight;
}

void Aggregator::AddSample(const SampleView& sample) {
  stack_.clear();
  for (size_t i = 0; i < sample.frames.size(); ++i)
    stack_.push_back(LocationOf(sample, i));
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
  NoteThread(sample.thread, sample.time);
  Charge(sample.thread, sample.state, sample.updates_stats ? 1 : 0,
         sample.weight);
}

void Aggregator::AddLost(ThreadId thread, uint64_t samples, Nanos weight) {
  stack_.assign(1, MarkerLocation(ProfileData::kLostName));
  Charge(thread, VmState::kNone, samples, weight);
  batch_->data.stats.lost_samples += samples;
}

RawProfile Aggregator::Take() {
  modules_.Update();
  const std::unique_ptr<Batch> taken =
      std::exchange(batch_, std::make_unique<Batch>());
  Batch& batch = *taken;
  RawProfile raw = {std::move(batch.data), {}};
  ProfileData& data = raw.data;
  data.period = period_;

  for (ProfileData::Context& context : data.contexts)
    context.thread_name = batch.threads[context.thread].name;

  std::map<uintptr_t, uint32_t> mappings;
  for (const auto& [key, index] : batch.locations) {
    ProfileData::Location& location = data.locations[index];
    location.address = key.second;
    const ModuleFile* file = modules_.Find(static_cast<uintptr_t>(key.first));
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

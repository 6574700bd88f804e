#include "profile/aggregator.h"

#include <algorithm>

#include "platform/thread_list.h"
#include "profile/symbolize.h"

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
  return index > 0 && sample.kinds[index] == FrameKind::kNative &&
         sample.kinds[index - 1] != FrameKind::kSignal;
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
  const ModuleCatalog::Place place =
      modules_.Locate(address, sample.libraries)
          .value_or(ModuleCatalog::Place{kOutsideModules, address});
  return FindOrAppend(batch_.locations, Key(place.identity, place.offset),
                      batch_.data.locations, {});
}

uint32_t Aggregator::MarkerLocation(const char* name) {
  return FindOrAppend(batch_.markers, name, batch_.data.locations, {});
}

// A thread often gets its name after it starts, and cannot be asked once gone.
void Aggregator::NoteThread(ThreadId thread, TimePoint time) {
  ThreadInfo& info = batch_.threads[thread];
  if (time < info.next_look) return;
  info.next_look = time + std::chrono::milliseconds(250);
  if (std::string name = ThreadName(thread); !name.empty())
    info.name = std::move(name);
}

void Aggregator::Charge(ThreadId thread, VmState state, uint64_t ticks,
                        Nanos weight) {
  ProfileData& data = batch_.data;
  const uint32_t stack = data.stacks.Intern(stack_);
  const uint32_t context =
      FindOrAppend(batch_.contexts, Key(thread, static_cast<uint64_t>(state)),
                   data.contexts, {thread, {}, state});
  ProfileData::Sample& sample =
      data.samples[FindOrAppend(batch_.samples, Key(stack, context),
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
  ProfileStats& stats = batch_.data.stats;
  if (sample.frames.empty()) {
    stack_.push_back(MarkerLocation(ProfileData::kSpoiledName));
    ++stats.spoiled_samples;
  } else if (sample.end == WalkEnd::kGuessed) {
    ++stats.guessed_samples;
  } else if (sample.end != WalkEnd::kComplete) {
    stack_.push_back(MarkerLocation(ProfileData::kTruncatedName));
    ++stats.truncated_samples;
  }
  NoteThread(sample.thread, sample.time);
  Charge(sample.thread, sample.state, 1, sample.weight);
}

void Aggregator::AddLost(ThreadId thread, uint64_t samples, Nanos weight) {
  stack_.assign(1, MarkerLocation(ProfileData::kLostName));
  Charge(thread, VmState::kNone, samples, weight);
  batch_.data.stats.lost_samples += samples;
}

RawProfile Aggregator::Take() {
  modules_.Update();
  Batch batch = std::exchange(batch_, {});
  RawProfile raw = {std::move(batch.data), {}};
  ProfileData& data = raw.data;
  data.period = period_;

  FunctionInterner functions(data);
  for (const auto& [name, location] : batch.markers)
    data.locations[location].lines = {{functions.Intern(name), 0}};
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

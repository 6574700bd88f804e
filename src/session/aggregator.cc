#include "session/aggregator.h"

#include <algorithm>

#include "analysis/heap.h"
#include "base/byte_cursor.h"
#include "model/origins.h"
#include "model/text.h"
#include "model/times.h"
#include "session/sample_labels.h"

namespace tickwalk::internal {
namespace {

bool IsReturnAddress(const SampleTaken& sample, size_t index) {
  const FrameKind kind = sample.kinds[index];
  if (kind != FrameKind::kNative && kind != FrameKind::kGenerated &&
      kind != FrameKind::kStub)
    return false;
  // The pc itself comes after the interpreted frames that it runs.
  while (index > 0 && sample.kinds[index - 1] == FrameKind::kInterpreted)
    --index;
  return index > 0 && sample.kinds[index - 1] != FrameKind::kSignal;
}

ProfileData::Context ContextOf(const SampleTaken& sample) {
  ProfileData::Context context = {
      sample.thread, {}, sample.vm_state, sample.process};
  context.thread_state = sample.charge.state;
  context.is_estimated = sample.charge.is_estimated;
  context.labels = ListLabels(sample.labels);
  return context;
}

size_t OriginOf(const GuestStack::Frame& frame) {
  return frame.runtime ? kFirstRuntimeOrigin + *frame.runtime
                       : static_cast<size_t>(ProfileData::Origin::kGenerated);
}

std::string NameOfGuestFunction(const GuestStack::Frame& frame) {
  if (!LanguageOf(OriginOf(frame)).names_file)
    return std::string(frame.function);
  // A built-in module has a scheme in place of a path, as in
  // `scheme:fs/promises`.
  const size_t colon =
      frame.file.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  const bool is_built_in = colon > 1 &&
                           Slice(frame.file, colon).starts_with(':') &&
                           !Slice(frame.file, colon).starts_with(":/");
  std::string file =
      is_built_in ? std::string(frame.file) : BaseName(frame.file);
  // Only its folder tells one `__init__.py` or `index.js` from another.
  if ((file.starts_with("__") || file.starts_with("index.")) &&
      file.size() < frame.file.size())
    file = BaseName(frame.file.substr(0, frame.file.size() - file.size() - 1)) +
           '/' + file;
  return std::string(frame.function) + " (" + file + ')';
}

}  // namespace

Profile RawProfile::Name() && noexcept {
  Symbolize(*data, sources, naming, cache.get());
  DropAllocatorFrames(*data);
  return ProfileData::Wrap(std::move(data));
}

std::unique_ptr<Aggregator::Batch> Aggregator::NewBatch() const {
  auto batch = std::make_unique<Batch>(plan_.memory_limit);
  batch->data->period = plan_.period.count();
  return batch;
}

// An estimate, with the indexes and the slack of growing vectors.
bool Aggregator::IsOverLimit() const {
  const ProfileData& data = *batch_->data;
  return 8 * batch_->frames +
             160 * (data.samples.size() + data.locations.size() +
                    batch_->blame.size()) +
             1024 * (data.contexts.size() + data.functions.size()) +
             2 * sizeof(ProfileData::Tick) * data.timeline.size() >
         plan_.memory_limit;
}

uint32_t Aggregator::LocationOf(const SampleTaken& sample,
                                const AddressMap& map, uintptr_t address,
                                FrameKind kind) {
  const bool is_guest = kind == FrameKind::kGenerated ||
                        kind == FrameKind::kStub ||
                        kind == FrameKind::kInterpreted;
  const AddressMap::Entry* entry =
      is_guest ? nullptr : map.FindModule(address, sample.time);
  if (entry == nullptr)
    entry = target_.FindOutsideModules(sample.process, address, sample.time);
  if (entry != nullptr && entry->code) {
    return batch_->editor.LocationOf(
        entry->Describe(address),
        entry->is_native                  ? ProfileData::Origin::kNative
        : kind == FrameKind::kInterpreted ? ProfileData::Origin::kInterpreted
                                          : ProfileData::Origin::kGenerated);
  }
  if (entry != nullptr && !is_guest) {
    return batch_->locations.FindOrAppend(
        entry->module, entry->module_offset + address - entry->range.begin,
        batch_->data->locations);
  }
  return is_guest ? batch_->editor.LocationNamed(ProfileData::kUnknownName)
                  : batch_->unplaced.FindOrAppend(sample.process, address,
                                                  batch_->data->locations);
}

uint32_t Aggregator::LocationOf(const GuestStack::Frame& frame) {
  guest_key_.assign(reinterpret_cast<const char*>(&frame.line),
                    sizeof frame.line);
  guest_key_ += static_cast<char>(OriginOf(frame));
  guest_key_.append(frame.function).append(1, '\0').append(frame.file);
  auto& known = batch_->guest_locations;
  if (const auto found = known.find(guest_key_); found != known.end())
    return found->second;
  return known[guest_key_] = batch_->editor.LocationOf(
             {{NameOfGuestFunction(frame), std::string(frame.file),
               frame.line}},
             static_cast<ProfileData::Origin>(OriginOf(frame)));
}

// A guest's frames go just inside the native frame that runs them, or take its
// place.
void Aggregator::CollectStack(const SampleTaken& sample,
                              const AddressMap& map) {
  guest_stack_.Read(sample.guest_frames);
  if (!guest_stack_.problem.empty())
    batch_->data->naming_problems.try_emplace(Printable(guest_stack_.runtime),
                                              Printable(guest_stack_.problem));
  stack_.clear();
  for (void* const frame : sample.kernel_frames)
    stack_.push_back(
        LocationOf(sample, map, ToAddress(frame), FrameKind::kNative));
  size_t native = 0;
  const auto add_native_until = [&](size_t end) {
    for (; native < std::min(end, sample.frames.size()); ++native) {
      if (std::ranges::binary_search(guest_stack_.replaced, native)) continue;
      const uintptr_t address = ToAddress(sample.frames[native]) -
                                (IsReturnAddress(sample, native) ? 1 : 0);
      if (std::ranges::count(guest_stack_.hidden, native) == 0 ||
          map.FindModule(address, sample.time) != nullptr)
        stack_.push_back(
            LocationOf(sample, map, address, sample.kinds[native]));
    }
  };
  for (const GuestStack::Frame& frame : guest_stack_.frames) {
    add_native_until(frame.native_index);
    stack_.push_back(LocationOf(frame));
  }
  // Native frames beyond the cut would pass for the callers of those within it.
  if (!guest_stack_.is_cut || guest_stack_.frames.empty())
    add_native_until(sample.frames.size());
}

void Aggregator::NoteParent(uint64_t process) {
  std::map<uint64_t, uint64_t>& parents = batch_->data->parents;
  if ((!plan_.is_wall && !plan_.keep_times) || parents.contains(process))
    return;
  if (const uint64_t parent = target_.ParentOf(process))
    parents[process] = parent;
}

void Aggregator::NameContexts(const Thread& thread) {
  for (const uint32_t context : thread.contexts)
    batch_->data->contexts[context].thread_name = thread.name;
}

// Time off the CPU comes in long stretches, which count as one tick a period.
uint64_t Aggregator::TicksOf(const SampleTaken& sample) const {
  if (!sample.updates_stats) return 0;
  if (!IsOffCpu(sample.charge.state)) return 1;
  return static_cast<uint64_t>(std::max<int64_t>(
      (sample.charge.weight + plan_.period / 2) / plan_.period, 1));
}

std::optional<uint32_t> Aggregator::AddIfOverLimit(const SampleTaken& sample) {
  if (!IsOverLimit()) return std::nullopt;
  stack_.assign(1, batch_->editor.LocationNamed(ProfileData::kOverLimitName));
  batch_->data->NoteFailure(
      "the profile reached its memory limit, so later samples have no stacks. "
      "Raise memory_limit, or flush more often");
  const uint32_t index = batch_->editor.AddSample(stack_, {}, TicksOf(sample),
                                                  sample.charge.weight.count());
  if (IsOffCpu(sample.charge.state))
    batch_->off_cpu_weight += sample.charge.weight;
  return index;
}

Holder Aggregator::LabelWait(const SampleTaken& sample, const AddressMap& map,
                             ProfileData::Context& context) {
  if (sample.awaited == nullptr ||
      sample.awaited->kind == Awaited::Kind::kNothing)
    return {};
  const bool is_waiting = sample.charge.state == ThreadState::kWaiting;
  const Holder holder = is_waiting ? target_.HolderOf(sample) : Holder();
  // A label of the host's own with one of these keys is kept.
  const auto add = [&context](const char* key, std::string value) {
    if (context.LabelOf(key).empty())
      context.labels.emplace_back(key, std::move(value));
  };
  add(ProfileData::kLockLabel, batch_->locks.LabelOf(sample, map));
  if (is_waiting && !holder.is_known())
    add(ProfileData::kHolderLabel, holder == Holder::Nobody()
                                       ? ProfileData::kNoHolder
                                       : ProfileData::kUnknownHolder);
  std::ranges::sort(context.labels);
  return holder;
}

uint32_t Aggregator::AddSample(const SampleTaken& sample, AddressMap& map,
                               const std::string& command, Thread& thread) {
  ProfileEditor& editor = batch_->editor;
  ProfileData& data = *batch_->data;
  const uint64_t ticks = TicksOf(sample);
  const SpanIds spans = ListSpanIds(sample.labels);
  if (const std::optional<SpanBook::IdSet> wanted = batch_->spans.Prune())
    batch_->blame.KeepSpans(*wanted);
  for (const LibraryMarks::Mark& mark : sample.libraries) {
    map.AddModule({{mark.begin, mark.end},
                   sample.time,
                   sample.time,
                   nullptr,
                   mark.identity});
  }
  CollectStack(sample, map);
  const char* marker = sample.is_spoiled ? ProfileData::kSpoiledName
                       : sample.end == WalkEnd::kGuestMoving
                           ? ProfileData::kCollectingName
                       : sample.frames.empty() ? ProfileData::kEmptyName
                       : sample.end > WalkEnd::kGuessed || guest_stack_.is_cut
                           ? ProfileData::kTruncatedName
                           : nullptr;
  if (marker != nullptr) stack_.push_back(editor.LocationNamed(marker));
  const std::optional<Nanos> time =
      plan_.keep_times && ticks != 0
          ? std::optional(sample.time.time_since_epoch())
          : std::nullopt;
  ProfileData::Context context = ContextOf(sample);
  context.command = command;
  const Holder holder = LabelWait(sample, map, context);
  NoteParent(sample.process);
  if (thread.contexts.size() == thread.contexts.capacity())
    thread.contexts.reserve(2 * thread.contexts.size() + 1);
  const size_t contexts_before = data.contexts.size();
  const uint32_t context_index = editor.ContextOf(context);
  if (context_index == contexts_before || thread.contexts.empty())
    thread.contexts.push_back(context_index);
  const size_t known = data.samples.size();
  const uint32_t index = editor.AddWeight(stack_, context_index, ticks,
                                          sample.charge.weight.count(), time);
  if (IsOffCpu(sample.charge.state))
    batch_->off_cpu_weight += sample.charge.weight;
  if (index == known) batch_->frames += stack_.size();
  if (plan_.is_wall)
    batch_->blame.Add(data,
                      {index, 1, sample.time.time_since_epoch(),
                       sample.charge.weight.count(), holder},
                      spans);
  batch_->spans.AddSample(sample, spans, index, ticks);
  if (time) {
    data.timeline.back().holder = holder;
    ShortenTimeline(sample, thread.last_wait);
  }
  if (marker == nullptr && sample.end == WalkEnd::kGuessed)
    data.stats.guessed_samples += ticks;
  return index;
}

void Aggregator::TakeBack(uint32_t sample, Nanos weight) noexcept {
  if (weight == Nanos()) return;
  ProfileData& data = *batch_->data;
  data.samples[sample].weight -= weight.count();
  data.total_weight -= weight.count();
  const auto last = std::find_if(data.timeline.rbegin(), data.timeline.rend(),
                                 [&](const ProfileData::Tick& tick) {
                                   return tick.sample == sample &&
                                          tick.weight >= weight.count();
                                 });
  if (last != data.timeline.rend()) last->weight -= weight.count();
}

// A long wait arrives in pieces, but takes one place in the timeline.
void Aggregator::ShortenTimeline(const SampleTaken& sample,
                                 size_t& last_wait) noexcept {
  std::vector<ProfileData::Tick>& timeline = batch_->data->timeline;
  if (sample.charge.state == ThreadState::kWaiting) {
    const ProfileData::Tick piece = timeline.back();
    ProfileData::Tick* earlier =
        last_wait < timeline.size() - 1 ? &timeline[last_wait] : nullptr;
    if (earlier != nullptr && earlier->sample == piece.sample &&
        earlier->holder == piece.holder &&
        piece.count <= UINT32_MAX - earlier->count &&
        std::chrono::abs(piece.time - sample.charge.weight - earlier->time) <
            std::chrono::microseconds(1)) {
      *earlier = {piece.sample, earlier->count + piece.count, piece.time,
                  earlier->weight + piece.weight, piece.holder};
      timeline.pop_back();
      return;
    }
    last_wait = timeline.size() - 1;
  }
  if (plan_.max_times != 0 &&
      timeline.size() > std::max(plan_.max_times, 2 * batch_->coarse_times)) {
    CoarsenTimes(timeline, plan_.max_times / 2);
    batch_->coarse_times = timeline.size();
  }
}

void Aggregator::AddLost(uint64_t samples, Nanos weight) noexcept {
  batch_->lost_samples += samples;
  batch_->lost_weight += weight;
}

void Aggregator::AddEntry(const Ledger::Entry& entry) {
  ProfileEditor& editor = batch_->editor;
  const ProfileData& data = *batch_->data;
  const Ledger::Owner& owner = entry.owner;
  ProfileData::Context context;
  // A small amount is placed just before its thread ended. A larger one could
  // have been used at any moment, so it gets no time.
  constexpr Nanos kLongestPlaced = std::chrono::milliseconds(50);
  std::optional<Nanos> time;
  if (plan_.keep_times && owner.ended_at && entry.weight <= kLongestPlaced)
    time = owner.ended_at->time_since_epoch();
  stack_.clear();
  if (entry.like_sample != Ledger::kNoSample) {
    const ProfileData::Sample& like = data.samples[entry.like_sample];
    stack_.assign(data.stacks[like.stack].begin(),
                  data.stacks[like.stack].end());
    context = data.contexts[like.context];
    context.is_estimated = true;
  } else {
    if (!plan_.shows_unsampled) return;
    // The inner frame names the program, for formats that have no labels.
    if (!owner.program.empty())
      stack_.push_back(
          editor.LocationNamed("[unsampled in " + owner.program + ']'));
    stack_.push_back(editor.LocationNamed(ProfileData::kUnsampledName));
  }
  context.process = owner.process;
  context.thread = owner.thread;
  context.thread_name = owner.thread_name;
  context.command = owner.command;
  editor.AddSample(stack_, context, 0, entry.weight.count(), time);
}

// Gives each location its address and mapping. It may be repeated.
void Aggregator::PlaceLocations(std::vector<SymbolSource>& sources) {
  ProfileData& data = *batch_->data;
  // A runtime may write about its code long after that has run.
  batch_->unplaced.ForEach([&](const LocationTable::Slot& slot) {
    const auto address = static_cast<uintptr_t>(slot.address);
    data.locations[slot.location] = {.address = address, .lines = {}};
    const AddressMap::Entry* entry =
        target_.FindOutsideModules(slot.owner, address, TimePoint::max());
    if (entry == nullptr || !entry->code) return;
    data.locations[slot.location].lines = batch_->editor.LinesOf(
        entry->Describe(address), ProfileData::Origin::kGenerated);
  });
  const ModuleCatalog& modules = target_.catalog();
  data.mappings.clear();
  std::map<uintptr_t, uint32_t> mappings;
  // pprof takes the first mapping for the program.
  for (const bool is_program : {true, false}) {
    batch_->locations.ForEach([&](const LocationTable::Slot& slot) {
      ProfileData::Location& location = data.locations[slot.location];
      const ModuleFile* file = modules.Find(static_cast<uintptr_t>(slot.owner));
      if (file == nullptr) location = {.address = slot.address, .lines = {}};
      if (file == nullptr || file->is_program != is_program) return;
      location.address = file->code.begin + slot.address;
      location.mapping =
          FindOrAppend(mappings, file->identity, data.mappings,
                       {file->path, file->build_id, file->code.begin,
                        file->code.end, file->code_file_offset});
      if (location.mapping == sources.size())
        sources.push_back(
            {file->stable_path, file->image, {}, plan_.fetch_debug_data});
    });
  }
  for (const auto& [label, place] : batch_->locks.places()) {
    if (const auto mapping = mappings.find(place.module);
        mapping != mappings.end())
      data.unnamed_locks[label] = {mapping->second, place.offset};
  }
}

// A label of the host's with the same key comes first.
void Aggregator::AddTags(ProfileData& data) const {
  if (plan_.tags.empty()) return;
  data.tags = plan_.tags;
  for (ProfileData::Context& context : data.contexts) {
    for (const auto& tag : plan_.tags) {
      if (context.LabelOf(tag.first).empty()) context.labels.emplace_back(tag);
    }
    std::ranges::sort(context.labels);
  }
}

RawProfile Aggregator::Take(TimePoint start, bool is_copy,
                            std::vector<ProfileData::OtherValue> other_values) {
  ProfileData& data = *batch_->data;
  if (batch_->lost_samples != 0) {
    stack_.assign(1, batch_->editor.LocationNamed(ProfileData::kLostName));
    batch_->editor.AddSample(stack_, {}, batch_->lost_samples,
                             batch_->lost_weight.count());
    batch_->lost_samples = 0;
    batch_->lost_weight = {};
  }
  RawProfile raw = {batch_->data,
                    {},
                    plan_.symbolize ? Naming::kAll : Naming::kOnlyFromMemory,
                    cache_};
  PlaceLocations(raw.sources);
  const ProcessTable& table = target_.table();
  for (const auto& [id, thread] : table.threads) NameContexts(thread);
  for (ProfileData::Context& context : data.contexts) {
    if (const auto process = table.processes.find(context.process);
        process != table.processes.end() && !process->second.title.empty() &&
        context.command == process->second.titled_command)
      context.command = process->second.title;
  }
  std::unique_ptr<Batch> next = is_copy ? nullptr : NewBatch();
  // Spans and tags change the profile step by step, which may throw half way.
  if (is_copy || !batch_->spans.empty() || !plan_.tags.empty())
    raw.data = std::make_shared<ProfileData>(data);
  for (ProfileData::OtherValue& value : other_values)
    value.weights.resize(data.samples.size());
  raw.data->other_values = std::move(other_values);
  const SpanBook::IdSet spans = batch_->spans.empty()
                                    ? SpanBook::IdSet()
                                    : batch_->spans.Write(*raw.data, start);
  if (plan_.is_wall) batch_->blame.Write(*raw.data, &spans);
  AddTags(*raw.data);

  // Nothing after this line can throw.
  if (next) batch_ = std::move(next);
  for (ProfileData::Tick& tick : raw.data->timeline)
    tick.time = std::max(tick.time - start.time_since_epoch(), Nanos());
  RecountStats(*raw.data);
  return raw;
}

}  // namespace tickwalk::internal

#include "sampling/sample_record.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <thread>

#include "base/compiler.h"
#include "guests/own_guest.h"
#include "platform/signal_stack.h"
#include "platform/thread.h"
#include "platform/thread_list.h"
#include "sampling/linked_runtime.h"
#include "sampling/record_layout.h"
#include "unwind/walk_stack.h"

namespace tickwalk::internal {
namespace {

using namespace record_layout;

size_t MaxMarks(size_t max_frames) {
  return std::min<size_t>(max_frames + 1, UINT8_MAX);
}
size_t GuestOffset(size_t max_frames) {
  return AlignUp(MarksOffset(max_frames) + MaxMarks(max_frames) * sizeof(Mark) +
                     sizeof(SampleLabels),
                 kWordSize);
}
// A guest needs room for its frames, and for the native ones' places.
size_t MaxSampleSize(size_t max_frames, bool has_guest) {
  return GuestOffset(max_frames) +
         (has_guest
              ? GuestFramesSize(max_frames) + max_frames * sizeof(FramePlace)
              : 0);
}

// Who knows more about a thread's stack than the walker does.
struct Runtimes {
  // `registers` is null for a thread that waits.
  Runtimes(const SamplingPlan& plan, ThreadId id,
           const RegisterState* registers)
      : thread(id),
        interrupted(registers),
        linked(FindLinkedRuntime(interrupted != nullptr ? 0 : thread)),
        // libunwind does not say where its frames lie.
        has_guests(plan.unwinder != Unwinder::kLibunwind && HasOwnGuests()) {}

  ThreadId thread;
  const RegisterState* interrupted;
  const LinkedRuntime* linked;
  bool has_guests;
};

template <typename Describe>
bool WriteNote(const SampleBuffer& buffer, const SamplingPlan& plan,
               Describe describe) {
  bool is_described = false;
  buffer.Write(CurrentThreadId(), sizeof(ModuleRecord), [&](std::byte* place) {
    auto* module = new (place) ModuleRecord;
    module->record = {RecordHeader::kModule, plan.process, plan.exec};
    is_described = describe(module->note);
    return is_described ? module->size() : 0;
  });
  return is_described;
}

// A record whose content `fill` writes. It returns the size, or 0 to write
// none.
template <typename Fill>
void WriteRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                 RecordHeader::Kind kind, size_t max_size, Fill fill) {
  buffer.Write(CurrentThreadId(), sizeof(RecordHeader) + max_size,
               [&](std::byte* place) {
                 new (place) RecordHeader{kind, plan.process, plan.exec};
                 const size_t size =
                     fill(std::span(place + sizeof(RecordHeader), max_size));
                 return size != 0 ? sizeof(RecordHeader) + size : 0;
               });
}

TICKWALK_NOINLINE void DescribeCode(const SampleBuffer& buffer,
                                    const SamplingPlan& plan,
                                    const LinkedRuntime& runtime,
                                    std::span<void*> frames,
                                    const FrameKind* kinds) {
  constexpr size_t kMaxDescription = 30 << 10;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (kinds[i] == FrameKind::kNative) continue;
    // A return address is looked up one byte earlier.
    for (const uintptr_t address :
         {ToAddress(frames[i]), ToAddress(frames[i]) - 1}) {
      if (runtime.describe(address, plan.process, {}) == 0) continue;
      WriteRecord(buffer, plan, RecordHeader::kCode, kMaxDescription,
                  [&](std::span<std::byte> room) {
                    return runtime.describe(address, plan.process, room);
                  });
    }
  }
}

// All that follows the walk, which has filled `output` in the record. It is not
// inlined, so that its variables are off the stack during the walk.
TICKWALK_HOT TICKWALK_NOINLINE size_t FinishSample(
    std::byte* record, const SampleBuffer& buffer, const SamplingPlan& plan,
    const Runtimes& runtimes, const WalkOutput& output, bool is_trusted) {
  const SampleInfo& info = output.info;
  const std::span<void*> frames(output.frames, info.frames_count);
  const auto* kinds =
      reinterpret_cast<FrameKind*>(record + KindsOffset(plan.max_frames));
  const LibraryList& met = output.libraries;
  const Mark* marks = met.room.data();
  auto* guest_frames =
      reinterpret_cast<char*>(record + GuestOffset(plan.max_frames));
  const size_t guest_size =
      !runtimes.has_guests
          ? 0
          : ReadOwnGuestFrames(
                {runtimes.thread, frames, output.places, nullptr,
                 info.end <= WalkEnd::kGuessed},
                runtimes.interrupted,
                {guest_frames, GuestFramesSize(plan.max_frames)});
  if (runtimes.linked != nullptr && plan.is_of_agent())
    DescribeCode(*plan.descriptions, plan, *runtimes.linked, frames, kinds);
  for (size_t i = 0; i < met.count; ++i)
    WriteLibraryRecord(buffer, plan, marks[i]);

  const size_t count = info.frames_count;
  const size_t marks_size = met.count * sizeof(Mark);
  const size_t labels_size = output.labels->size;
  SampleHeader& header = *new (record) SampleHeader{};
  header.frames_count = static_cast<uint16_t>(count);
  header.labels_size = static_cast<uint16_t>(labels_size);
  header.guest_frames_size = guest_size;
  header.libraries_count = static_cast<uint8_t>(met.count);
  header.end = static_cast<uint8_t>(info.end);
  header.state = info.vm_state;
  header.is_spoiled = is_trusted ? 0 : 1;
  std::memmove(record + KindsOffset(count), kinds, count);
  std::memmove(record + MarksOffset(count), marks, marks_size);
  std::memmove(record + MarksOffset(count) + marks_size, output.labels->text,
               labels_size);
  const size_t size = MarksOffset(count) + marks_size + labels_size;
  std::memmove(record + size, guest_frames, guest_size);
  return size + guest_size;
}

// Fills in all that depends on the stack, and returns the record's size. `walk`
// returns whether its result can be trusted.
template <typename Walk>
TICKWALK_ALWAYS_INLINE size_t FillSample(std::byte* record,
                                         const SampleBuffer& buffer,
                                         const SamplingPlan& plan,
                                         const Runtimes& runtimes, Walk walk) {
  // Lay the arrays out for the deepest stack, then close the gaps afterwards.
  const size_t limit = plan.max_frames;
  auto* frames = reinterpret_cast<void**>(record + sizeof(SampleHeader));
  auto* kinds = reinterpret_cast<FrameKind*>(record + KindsOffset(limit));
  auto* marks = reinterpret_cast<Mark*>(record + MarksOffset(limit));
  LibraryList met = {{marks, MaxMarks(limit)}};
  auto* labels = new (marks + met.room.size()) SampleLabels;
  auto* places = runtimes.has_guests
                     ? reinterpret_cast<FramePlace*>(
                           record + GuestOffset(limit) + GuestFramesSize(limit))
                     : nullptr;
  SampleInfo info;
  const WalkOutput output = {frames, limit, info, met, nullptr, labels, places};
  return FinishSample(record, buffer, plan, runtimes, output,
                      walk(kinds, output));
}

TICKWALK_ALWAYS_INLINE bool WalkOwnThread(Unwinder unwinder,
                                          const Runtimes& runtimes,
                                          ThreadRecord* own, FrameKind* kinds,
                                          const WalkOutput& output) {
  WalkOptions options;
  options.unwinder = unwinder;
  options.frame_kinds = kinds;
  return runtimes.linked != nullptr
             ? runtimes.linked->walk(*runtimes.interrupted, options, output)
             : WalkStack(*runtimes.interrupted, own, options, output);
}

// Makes the call at `caller` the first frame. A reader takes that one for an
// instruction, and not for a return address.
void StartAtCaller(uintptr_t caller, FrameKind* kinds,
                   const WalkOutput& output) {
  void** const end = output.frames + output.info.frames_count;
  void** const first =
      std::find(output.frames, end,
                ToPointer(Cpu::StripReturnAddress(caller) & ~Cpu::kModeBits));
  if (first == end) return;
  const std::ptrdiff_t skipped = first - output.frames;
  const auto shift = [&](auto* items) {
    std::shift_left(items, items + output.info.frames_count, skipped);
  };
  shift(output.frames);
  shift(kinds);
  if (output.places != nullptr) shift(output.places);
  output.info.frames_count -= static_cast<size_t>(skipped);
  if (output.places == nullptr || !output.places[0].is_runtimes)
    output.frames[0] = ToPointer(ToAddress(output.frames[0]) - 1);
}

// Fills in the rest of a sample's header.
void Stamp(std::byte* record, const SamplingPlan& plan, ThreadId thread,
           const ShortName& name, TimePoint time, Charge charge) {
  SampleHeader& header = *reinterpret_cast<SampleHeader*>(record);
  header.record = {RecordHeader::kSample, plan.process, plan.exec};
  header.thread = static_cast<uint32_t>(thread);
  header.time_ns = Nanos(time.time_since_epoch()).count();
  header.weight_ns = charge.weight.count();
  header.thread_state = static_cast<uint8_t>(charge.state) & 7U;
  header.is_estimated = charge.is_estimated ? 1 : 0;
  header.thread_name = name;
}

}  // namespace

SampleBuffer::Shape BufferShapeFor(size_t max_frames) {
  return SampleBuffer::Shape::For(MaxSampleSize(max_frames, true),
                                  std::thread::hardware_concurrency());
}

TICKWALK_HOT void WriteSampleRecord(const SampleBuffer& buffer,
                                    const SamplingPlan& plan,
                                    const RegisterState& registers,
                                    ThreadId thread, const ShortName& name,
                                    Charge charge) noexcept {
  if (buffer.state() != SampleBuffer::State::kOpen ||
      (plan.filter != nullptr && plan.filter(plan.filter_argument) == 0))
    return;
  ThreadRecord* own = FindThreadRecord(SampledThreadKey());
  const Runtimes runtimes(plan, thread, &registers);
  const auto fill = [&](std::byte* record) {
    const size_t size = FillSample(
        record, buffer, plan, runtimes,
        [&](FrameKind* kinds, const WalkOutput& output) {
          return WalkOwnThread(plan.unwinder, runtimes, own, kinds, output);
        });
    Stamp(record, plan, thread, name, Clock::now(), charge);
    return size;
  };
  if (!HasRoomForWalk(own != nullptr ? own->signal_stack : AddressRange(),
                      registers.context, runtimes.has_guests) ||
      !buffer.Write(thread, MaxSampleSize(plan.max_frames, runtimes.has_guests),
                    fill))
    buffer.CountLoss(charge.weight);
}

bool WriteAllocationRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                           const RegisterState& registers, uintptr_t caller,
                           const HeapBlock& block) noexcept {
  const ThreadId thread = CurrentThreadId();
  ThreadRecord* own = FindThreadRecord(CurrentThreadKey());
  const Runtimes runtimes(plan, thread, &registers);
  const bool has_room =
      HasRoomForWalk(own != nullptr ? own->signal_stack : AddressRange(),
                     nullptr, runtimes.has_guests);
  // libunwind needs a signal's context.
  const Unwinder unwinder =
      plan.unwinder == Unwinder::kLibunwind ? Unwinder::kAuto : plan.unwinder;
  const auto fill = [&](std::byte* record) {
    size_t size = sizeof(SampleHeader);
    new (record) SampleHeader{};
    if (has_room)
      size = FillSample(record, buffer, plan, runtimes,
                        [&](FrameKind* kinds, const WalkOutput& output) {
                          const bool is_trusted = WalkOwnThread(
                              unwinder, runtimes, own, kinds, output);
                          StartAtCaller(caller, kinds, output);
                          return is_trusted;
                        });
    Stamp(record, plan, thread, {}, Clock::now(), {});
    reinterpret_cast<SampleHeader*>(record)->is_allocation = 1;
    std::memcpy(record + size, &block, sizeof block);
    return size + sizeof block;
  };
  return buffer.Write(
      thread,
      MaxSampleSize(plan.max_frames, runtimes.has_guests) + sizeof block, fill,
      SampleBuffer::Share::kHalf);
}

bool WriteHeapRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                     HeapNews news, uint64_t id, uint64_t bytes) noexcept {
  return buffer.Write(
      CurrentThreadId(), sizeof(HeapNote), [&](std::byte* place) {
        new (place) HeapNote{{RecordHeader::kHeap, plan.process, plan.exec},
                             news,
                             Nanos(Clock::now().time_since_epoch()).count(),
                             id,
                             bytes};
        return sizeof(HeapNote);
      });
}

void WaitRecord::Walk(const SampleBuffer& buffer, const SamplingPlan& plan,
                      ThreadId thread, const ThreadWait& wait,
                      WaitScene& scene) {
  using namespace std::string_literals;
  const std::string call =
      wait.sp != 0 ? "syscall\0"s + SystemCallName(wait.system_call) + '\0'
                   : "";
  const Runtimes runtimes(plan, thread, /*registers=*/nullptr);
  const LinkedRuntime* linked = runtimes.linked;
  const std::unique_ptr<std::byte[]> room(
      new std::byte[MaxSampleSize(plan.max_frames, runtimes.has_guests)]);
  const size_t size = FillSample(
      room.get(), buffer, plan, runtimes,
      [&](FrameKind* kinds, const WalkOutput& output) {
        (linked != nullptr ? linked->walk_waiting : WalkWaitingStack)(
            thread, wait, kinds, output);
        if (wait.sp != 0)
          cause_ = {scene,
                    wait,
                    {thread,
                     {output.frames, output.info.frames_count},
                     output.places}};
        SampleLabels& labels = *output.labels;
        if (call.size() <= sizeof labels.text - labels.size)
          labels.size += call.copy(labels.text + labels.size, call.size());
        return true;
      });
  bytes_.assign(room.get(), room.get() + size);
}

void WaitRecord::Write(const SampleBuffer& buffer, const SamplingPlan& plan,
                       ThreadId thread, const ShortName& name, TimePoint end,
                       Charge charge, Holder holder) const noexcept {
  if (charge.weight <= Nanos() ||
      buffer.state() == SampleBuffer::State::kPaused)
    return;
  const Awaited& awaited = cause_.awaited();
  const bool has_awaited = awaited.kind != Awaited::Kind::kNothing;
  const AwaitedNote note = {awaited, holder,
                            static_cast<uint32_t>(awaited.name.size())};
  const size_t size = std::max(bytes_.size(), sizeof(SampleHeader)) +
                      (has_awaited ? sizeof note + note.name_size : 0);
  const auto fill = [&](std::byte* record) {
    auto* header = new (record) SampleHeader{};
    std::byte* after = std::copy(bytes_.begin(), bytes_.end(), record);
    Stamp(record, plan, thread, name, end, charge);
    if (has_awaited) {
      header->has_awaited = 1;
      std::memcpy(after, &note, sizeof note);
      std::memcpy(after + sizeof note, awaited.name.data(), note.name_size);
    }
    return size;
  };
  if (!buffer.Write(CurrentThreadId(), size, fill))
    buffer.CountLoss(charge.weight);
}

void WriteThreadRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       bool is_ending, const ShortName& name,
                       Nanos unwatched) noexcept {
  const ThreadId thread = CurrentThreadId();
  buffer.Write(thread, sizeof(ThreadNote), [&](std::byte* place) {
    new (place) ThreadNote{
        {RecordHeader::kThread, plan.process, plan.exec},
        static_cast<uint32_t>(thread),
        name,
        (ThreadCpuTime(thread).value_or(Nanos()) - unwatched).count(),
        Nanos(Clock::now().time_since_epoch()).count(),
        plan.parent,
        is_ending};
    return sizeof(ThreadNote);
  });
}

void WriteTickRequest(const SampleBuffer& buffer, const SamplingPlan& plan,
                      ThreadId thread, Nanos early_interval) noexcept {
  const TickRequest request = {static_cast<uint32_t>(thread),
                               static_cast<uint32_t>(early_interval.count())};
  WriteRecord(buffer, plan, RecordHeader::kTickRequest, sizeof request,
              [&request](std::span<std::byte> room) {
                std::memcpy(room.data(), &request, sizeof request);
                return sizeof request;
              });
}

void WriteCommandRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                        std::string_view command) noexcept {
  WriteRecord(buffer, plan, RecordHeader::kCommand, command.size(),
              [command](std::span<std::byte> room) {
                return command.copy(reinterpret_cast<char*>(room.data()),
                                    room.size());
              });
}

TICKWALK_NOINLINE bool WriteLibraryRecord(const SampleBuffer& buffer,
                                          const SamplingPlan& plan,
                                          const Mark& mark) noexcept {
  AtomicWord& described = buffer.DescribedSlot(mark.identity);
  if (described.load(std::memory_order_relaxed) == mark.identity) return false;
  const bool is_written = WriteNote(buffer, plan, [&](ModuleNote& note) {
    return DescribeUnloadableModule(mark.begin, &note) &&
           note.identity == mark.identity;
  });
  // Without a build id another file may look the same, which the reader can
  // tell only by hearing of each.
  if (is_written && (mark.identity & Module::kHasBuildId) != 0)
    described.store(mark.identity, std::memory_order_relaxed);
  return is_written;
}

bool WriteModuleRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       const ModuleFile& file) noexcept {
  return WriteNote(buffer, plan, [&file](ModuleNote& note) {
    note.identity = file.identity;
    note.code_begin = file.code.begin;
    note.code_end = file.code.end;
    note.code_file_offset = file.code_file_offset;
    note.build_id_size =
        file.build_id.copy(note.build_id, sizeof note.build_id);
    note.path_size = file.path.copy(note.path, sizeof note.path);
    return true;
  });
}

}  // namespace tickwalk::internal

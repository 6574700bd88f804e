#include "sampling/sample_record.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <memory>
#include <thread>

#include "base/compiler.h"
#include "guests/own_guest.h"
#include "platform/signal_stack.h"
#include "platform/thread.h"
#include "platform/thread_list.h"
#include "sampling/linked_runtime.h"
#include "unwind/walk_stack.h"

namespace tickwalk::internal {
namespace {

using Mark = LibraryMarks::Mark;

struct RecordHeader {
  enum Kind : uint32_t { kSample, kModule, kThread, kCommand, kCode };
  Kind kind;
  uint32_t process;
  uint32_t image;
};

struct SampleHeader {
  RecordHeader record;
  uint32_t thread;
  int64_t time_ns;
  int64_t weight_ns;
  uint16_t frames_count;
  uint16_t labels_size;
  uint8_t libraries_count;
  uint8_t end;
  VmState state;
  uint8_t is_spoiled : 1;
  uint8_t thread_state : 3;
  ShortName thread_name;
  uint64_t guest_frames_size;
};
static_assert(sizeof(SampleHeader) % Ring::kAlignment == 0);

struct ThreadNote {
  RecordHeader record;
  uint32_t thread;
  ShortName name;
  int64_t cpu_time_ns;
};

std::string_view ToText(const ShortName& name) {
  return {name.begin(), std::find(name.begin(), name.end(), '\0')};
}

struct ModuleRecord {
  RecordHeader record;
  ModuleNote note;

  size_t size() const {
    return ToAddress(note.path) + note.path_size - ToAddress(this);
  }
};

size_t KindsOffset(size_t frames) {
  return sizeof(SampleHeader) + frames * sizeof(void*);
}
size_t MarksOffset(size_t frames) {
  return AlignUp(KindsOffset(frames) + frames, kWordSize);
}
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
         (has_guest ? kMaxGuestFramesSize + max_frames * sizeof(FramePlace)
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
        guest(plan.unwinder != Unwinder::kLibunwind ? OwnGuest() : nullptr) {}

  ThreadId thread;
  const RegisterState* interrupted;
  const LinkedRuntime* linked;
  Guest* guest;
};

template <typename Describe>
bool WriteNote(const SampleBuffer& buffer, const SamplingPlan& plan,
               Describe describe) {
  bool is_described = false;
  buffer.Write(CurrentThreadId(), sizeof(ModuleRecord), [&](std::byte* place) {
    auto* module = new (place) ModuleRecord;
    module->record = {RecordHeader::kModule, plan.process, plan.image};
    is_described = describe(module->note);
    return is_described ? module->size() : 0;
  });
  return is_described;
}

TICKWALK_NOINLINE void DescribeLibraries(const SampleBuffer& buffer,
                                         const SamplingPlan& plan,
                                         std::span<const Mark> libraries) {
  for (const Mark& mark : libraries) {
    AtomicWord& described = buffer.DescribedSlot(mark.identity);
    if (described.load(std::memory_order_relaxed) == mark.identity) continue;
    const bool is_written = WriteNote(buffer, plan, [&](ModuleNote& note) {
      return DescribeUnloadableModule(mark.begin, &note) &&
             note.identity == mark.identity;
    });
    // Without a build id another file may look the same, which the reader can
    // tell only by hearing of each.
    if (is_written && (mark.identity & Module::kHasBuildId) != 0)
      described.store(mark.identity, std::memory_order_relaxed);
  }
}

// A record whose content `fill` writes. It returns the size, or 0 to write
// none.
template <typename Fill>
void WriteRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                 RecordHeader::Kind kind, size_t max_size, Fill fill) {
  buffer.Write(CurrentThreadId(), sizeof(RecordHeader) + max_size,
               [&](std::byte* place) {
                 new (place) RecordHeader{kind, plan.process, plan.image};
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
  auto* guest_frames = reinterpret_cast<char*>(record + GuestOffset(limit));
  auto* places =
      runtimes.guest != nullptr
          ? reinterpret_cast<FramePlace*>(guest_frames + kMaxGuestFramesSize)
          : nullptr;
  SampleInfo info;
  const bool is_trusted =
      walk(kinds, {frames, limit, info, met, nullptr, labels, places});
  const size_t guest_size =
      runtimes.guest == nullptr
          ? 0
          : ReadOwnGuestFrames(
                *runtimes.guest,
                {runtimes.thread, {frames, info.frames_count}, places},
                runtimes.interrupted, {guest_frames, kMaxGuestFramesSize});
  if (runtimes.linked != nullptr && plan.descriptions != nullptr)
    DescribeCode(*plan.descriptions, plan, *runtimes.linked,
                 {frames, info.frames_count}, kinds);
  if (met.count != 0) DescribeLibraries(buffer, plan, {marks, met.count});

  const size_t count = info.frames_count;
  const size_t marks_size = met.count * sizeof(Mark);
  const size_t labels_size = labels->size;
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
  std::memmove(record + MarksOffset(count) + marks_size, labels->text,
               labels_size);
  const size_t size = MarksOffset(count) + marks_size + labels_size;
  std::memmove(record + size, guest_frames, guest_size);
  return size + guest_size;
}

// Fills in the rest of a sample's header.
void Stamp(std::byte* record, const SamplingPlan& plan, ThreadId thread,
           const ShortName& name, TimePoint time, Charge charge) {
  SampleHeader& header = *reinterpret_cast<SampleHeader*>(record);
  header.record = {RecordHeader::kSample, plan.process, plan.image};
  header.thread = static_cast<uint32_t>(thread);
  header.time_ns = Nanos(time.time_since_epoch()).count();
  header.weight_ns = charge.weight.count();
  header.thread_state = static_cast<uint8_t>(charge.state) & 7U;
  header.thread_name = name;
}

void ReadSample(std::span<const std::byte> record, SampleSink& sink) {
  constexpr Nanos kMaxWeight = std::chrono::hours(24);
  SampleHeader header;
  if (record.size() < sizeof header) return;
  std::memcpy(&header, record.data(), sizeof header);
  const size_t count = header.frames_count;
  const size_t labels_offset =
      MarksOffset(count) + header.libraries_count * sizeof(Mark);
  const size_t guest_offset = labels_offset + header.labels_size;
  if (guest_offset > record.size() ||
      header.guest_frames_size > record.size() - guest_offset ||
      header.state > VmState::kOther ||
      header.thread_state >= std::size(kThreadStateNames) ||
      header.time_ns < 0 || header.time_ns > INT64_MAX / 2 ||
      header.weight_ns < 0 || header.weight_ns > kMaxWeight.count())
    return;
  sink.AddSample(
      {.process = header.record.process,
       .image = header.record.image,
       .thread = header.thread,
       .time = TimePoint(
           std::chrono::duration_cast<Clock::duration>(Nanos(header.time_ns))),
       .weight = Nanos(header.weight_ns),
       .end = static_cast<WalkEnd>(header.end),
       .state = header.state,
       .frames = {reinterpret_cast<void* const*>(record.data() + sizeof header),
                  count},
       .kinds = reinterpret_cast<const FrameKind*>(record.data() +
                                                   KindsOffset(count)),
       .libraries = {reinterpret_cast<const Mark*>(record.data() +
                                                   MarksOffset(count)),
                     header.libraries_count},
       .labels = {reinterpret_cast<const char*>(record.data() + labels_offset),
                  header.labels_size},
       .thread_name = ToText(header.thread_name),
       .is_spoiled = header.is_spoiled != 0,
       .thread_state = static_cast<ThreadState>(header.thread_state),
       .guest_frames = {
           reinterpret_cast<const char*>(record.data() + guest_offset),
           static_cast<size_t>(header.guest_frames_size)}});
}

void ReadThread(std::span<const std::byte> record, SampleSink& sink) {
  ThreadNote note = {};
  std::memcpy(&note, record.data(), std::min(record.size(), sizeof note));
  constexpr Nanos kMaxTime = std::chrono::days(365);
  sink.AddThread({note.record.process, note.record.image, note.thread,
                  std::string(ToText(note.name)),
                  std::clamp(Nanos(note.cpu_time_ns), Nanos(), kMaxTime)});
}

void ReadModule(std::span<const std::byte> record, SampleSink& sink) {
  ModuleRecord module = {};
  std::memcpy(&module, record.data(), std::min(record.size(), sizeof module));
  const ModuleNote& note = module.note;
  if (note.path_size > sizeof note.path || module.size() != record.size() ||
      note.build_id_size > sizeof note.build_id)
    return;
  ModuleFile file;
  file.path.assign(note.path, note.path_size);
  file.build_id.assign(note.build_id, note.build_id_size);
  file.identity = note.identity;
  file.code = {note.code_begin, note.code_end};
  file.code_file_offset = note.code_file_offset;
  sink.AddModule(std::move(file), module.record.process, module.record.image);
}

}  // namespace

SampleBuffer::Shape BufferShapeFor(size_t max_frames) {
  return SampleBuffer::Shape::For(MaxSampleSize(max_frames, true),
                                  std::thread::hardware_concurrency());
}

TICKWALK_HOT void WriteSampleRecord(const SampleBuffer& buffer,
                                    const SamplingPlan& plan,
                                    const RegisterState& registers,
                                    ThreadId thread, Charge charge) noexcept {
  if (buffer.state() != SampleBuffer::State::kOpen ||
      (plan.filter != nullptr && plan.filter(plan.filter_argument) == 0))
    return;
  ThreadRecord* own = FindThreadRecord(SampledThreadKey());
  const Runtimes runtimes(plan, thread, &registers);
  const LinkedRuntime* linked = runtimes.linked;
  const auto fill = [&](std::byte* record) {
    const size_t size = FillSample(
        record, buffer, plan, runtimes,
        [&](FrameKind* kinds, const WalkOutput& output) {
          WalkOptions options;
          options.unwinder = plan.unwinder;
          options.frame_kinds = kinds;
          return linked != nullptr ? linked->walk(registers, options, output)
                                   : WalkStack(registers, own, options, output);
        });
    Stamp(record, plan, thread, SampledThreadName(), Clock::now(), charge);
    return size;
  };
  if (!HasRoomForWalk(own != nullptr ? own->signal_stack : AddressRange(),
                      runtimes.guest != nullptr) ||
      !buffer.Write(thread,
                    MaxSampleSize(plan.max_frames, runtimes.guest != nullptr),
                    fill))
    buffer.CountLoss(charge.weight);
}

void WaitRecord::Walk(const SampleBuffer& buffer, const SamplingPlan& plan,
                      ThreadId thread, const ThreadWait& wait) {
  using namespace std::string_literals;
  const std::string call =
      wait.sp != 0 ? "syscall\0"s + SystemCallName(wait.system_call) + '\0'
                   : "";
  const Runtimes runtimes(plan, thread, /*registers=*/nullptr);
  const LinkedRuntime* linked = runtimes.linked;
  const std::unique_ptr<std::byte[]> room(
      new std::byte[MaxSampleSize(plan.max_frames, runtimes.guest != nullptr)]);
  const size_t size = FillSample(
      room.get(), buffer, plan, runtimes,
      [&](FrameKind* kinds, const WalkOutput& output) {
        (linked != nullptr ? linked->walk_waiting : WalkWaitingStack)(
            thread, wait, kinds, output);
        SampleLabels& labels = *output.labels;
        if (call.size() <= sizeof labels.text - labels.size)
          labels.size += call.copy(labels.text + labels.size, call.size());
        return true;
      });
  bytes_.assign(room.get(), room.get() + size);
}

void WaitRecord::Write(const SampleBuffer& buffer, const SamplingPlan& plan,
                       ThreadId thread, const ShortName& name, TimePoint end,
                       Charge charge) const noexcept {
  if (charge.weight <= Nanos() ||
      buffer.state() == SampleBuffer::State::kPaused)
    return;
  const size_t size = std::max(bytes_.size(), sizeof(SampleHeader));
  const auto fill = [&](std::byte* record) {
    new (record) SampleHeader{};
    std::copy(bytes_.begin(), bytes_.end(), record);
    Stamp(record, plan, thread, name, end, charge);
    return size;
  };
  if (!buffer.Write(CurrentThreadId(), size, fill))
    buffer.CountLoss(charge.weight);
}

void WriteThreadRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       const ShortName& last_name) noexcept {
  const ThreadId thread = CurrentThreadId();
  buffer.Write(thread, sizeof(ThreadNote), [&](std::byte* place) {
    new (place) ThreadNote{{RecordHeader::kThread, plan.process, plan.image},
                           static_cast<uint32_t>(thread),
                           last_name,
                           ThreadCpuTime(thread).value_or(Nanos()).count()};
    return sizeof(ThreadNote);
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

void DrainRecords(const SampleBuffer& buffer, SampleSink& sink) {
  buffer.Drain([&sink](std::span<const std::byte> record) {
    RecordHeader header;
    if (record.size() < sizeof header) return;
    std::memcpy(&header, record.data(), sizeof header);
    const RecordHeader::Kind kind = header.kind;
    const std::span<const std::byte> content = record.subspan(sizeof header);
    if (kind == RecordHeader::kCommand)
      sink.AddCommand(
          header.image,
          {reinterpret_cast<const char*>(content.data()), content.size()});
    if (kind == RecordHeader::kCode) {
      CodeDescription code;
      TimePoint since;
      if (ReadCodeDescription(content, &code, &since))
        sink.AddCode(header.process, std::move(code), since);
    }
    if (kind == RecordHeader::kSample) ReadSample(record, sink);
    if (kind == RecordHeader::kModule) ReadModule(record, sink);
    if (kind == RecordHeader::kThread) ReadThread(record, sink);
  });
  if (const Ring::Loss loss = buffer.TakeLoss(); loss.records != 0)
    sink.AddLost(loss.records, std::chrono::microseconds(loss.microseconds));
}

}  // namespace tickwalk::internal

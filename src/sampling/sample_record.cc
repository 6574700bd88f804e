#include "sampling/sample_record.h"

#include <algorithm>
#include <cstring>
#include <thread>

#include "platform/thread.h"
#include "unwind/walk_stack.h"

namespace tickwalk::internal {
namespace {

using Mark = LibraryMarks::Mark;

struct RecordHeader {
  enum Kind : uint32_t { kSample, kModule };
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
  uint8_t is_spoiled;
};
static_assert(sizeof(SampleHeader) % Ring::kAlignment == 0);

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
size_t MaxSampleSize(size_t max_frames) {
  return MarksOffset(max_frames) + sizeof(LibraryMarks) + sizeof(SampleLabels);
}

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
                                         const LibraryMarks& libraries) {
  for (const Mark& mark : std::span(libraries.marks, libraries.count)) {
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

void ReadSample(std::span<const std::byte> record, SampleSink& sink) {
  constexpr Nanos kMaxWeight = std::chrono::hours(24);
  SampleHeader header;
  if (record.size() < sizeof header) return;
  std::memcpy(&header, record.data(), sizeof header);
  const size_t count = header.frames_count;
  const size_t labels_offset =
      MarksOffset(count) + header.libraries_count * sizeof(Mark);
  if (labels_offset + header.labels_size > record.size() ||
      header.state > VmState::kOther || header.time_ns < 0 ||
      header.time_ns > INT64_MAX / 2 || header.weight_ns < 0 ||
      header.weight_ns > kMaxWeight.count())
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
       .is_spoiled = header.is_spoiled != 0});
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
  return SampleBuffer::Shape::For(MaxSampleSize(max_frames),
                                  std::thread::hardware_concurrency());
}

void WriteSampleRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       const RegisterState& registers, ThreadId thread,
                       Nanos weight) noexcept {
  if (buffer.state() != SampleBuffer::State::kOpen) return;
  const auto fill = [&](std::byte* record) {
    // Each array starts at its place for the deepest stack, and is moved up.
    const size_t limit = plan.max_frames;
    auto* frames = reinterpret_cast<void**>(record + sizeof(SampleHeader));
    auto* kinds = reinterpret_cast<FrameKind*>(record + KindsOffset(limit));
    auto* libraries = new (record + MarksOffset(limit)) LibraryMarks;
    auto* labels = new (libraries + 1) SampleLabels;
    SampleInfo info;
    WalkOptions options;
    options.unwinder = plan.unwinder;
    options.frame_kinds = kinds;
    const bool is_trusted =
        WalkStack(registers, FindThreadRecord(SampledThreadKey()), options,
                  {frames, limit, info, *libraries, nullptr, labels});
    if (libraries->count != 0) DescribeLibraries(buffer, plan, *libraries);

    const size_t count = info.frames_count;
    const size_t marks_size = libraries->count * sizeof(Mark);
    const size_t labels_size = labels->size;
    new (record) SampleHeader{{RecordHeader::kSample, plan.process, plan.image},
                              static_cast<uint32_t>(thread),
                              Nanos(Clock::now().time_since_epoch()).count(),
                              weight.count(),
                              static_cast<uint16_t>(count),
                              static_cast<uint16_t>(labels_size),
                              static_cast<uint8_t>(libraries->count),
                              static_cast<uint8_t>(info.end),
                              info.vm_state,
                              is_trusted ? uint8_t{0} : uint8_t{1}};
    std::memmove(record + KindsOffset(count), kinds, count);
    std::memmove(record + MarksOffset(count), libraries->marks, marks_size);
    std::memmove(record + MarksOffset(count) + marks_size, labels->text,
                 labels_size);
    return MarksOffset(count) + marks_size + labels_size;
  };
  if (!buffer.Write(thread, MaxSampleSize(plan.max_frames), fill))
    buffer.CountLoss(weight);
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
    RecordHeader::Kind kind = RecordHeader::kSample;
    std::memcpy(&kind, record.data(), std::min(record.size(), sizeof kind));
    kind == RecordHeader::kSample ? ReadSample(record, sink)
                                  : ReadModule(record, sink);
  });
  if (const Ring::Loss loss = buffer.TakeLoss(); loss.records != 0)
    sink.AddLost(loss.records, std::chrono::microseconds(loss.microseconds));
}

}  // namespace tickwalk::internal

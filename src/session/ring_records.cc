// Reads what sample_record.h writes. A program can overwrite the buffer, so
// nothing in a record is trusted.
#include "session/ring_records.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "sampling/linked_runtime.h"
#include "sampling/record_layout.h"
#include "sampling/span_listeners.h"

namespace tickwalk::internal {
namespace {

using namespace record_layout;

std::string_view ToText(const ShortName& name) {
  return {name.begin(), std::find(name.begin(), name.end(), '\0')};
}

TimePoint ToTimePoint(int64_t nanos) {
  return TimePoint(std::chrono::duration_cast<Clock::duration>(
      Nanos(std::clamp<int64_t>(nanos, 0, INT64_MAX / 2))));
}

// False if it is damaged.
bool DecodeAwaited(std::span<const std::byte> bytes, Awaited* awaited,
                   Holder* holder) {
  AwaitedNote note;
  if (bytes.size() < sizeof note) return false;
  std::memcpy(&note, bytes.data(), sizeof note);
  if (note.name_size > bytes.size() - sizeof note ||
      note.facts.kind > Awaited::Kind::kRangeLock ||
      note.holder.kind > Holder::Kind::kChildren)
    return false;
  *awaited = {note.facts,
              {reinterpret_cast<const char*>(bytes.data()) + sizeof note,
               note.name_size}};
  *holder = note.holder;
  return true;
}

void DecodeSample(std::span<const std::byte> record, EventSink& sink) {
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
  const std::span<const std::byte> trailer = record.subspan(
      guest_offset + static_cast<size_t>(header.guest_frames_size));
  Awaited awaited;
  Holder holder;
  const bool has_awaited =
      header.has_awaited != 0 && DecodeAwaited(trailer, &awaited, &holder);
  const SampleTaken sample = {
      .process = header.record.process,
      .exec = header.record.exec,
      .thread = header.thread,
      .time = ToTimePoint(header.time_ns),
      .charge = {Nanos(header.weight_ns),
                 static_cast<ThreadState>(header.thread_state),
                 header.is_estimated != 0},
      .end = static_cast<WalkEnd>(header.end),
      .vm_state = header.state,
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
      .guest_frames = {reinterpret_cast<const char*>(record.data() +
                                                     guest_offset),
                       static_cast<size_t>(header.guest_frames_size)},
      .awaited = has_awaited ? &awaited : nullptr,
      .holder = holder};
  if (header.is_allocation == 0) return sink.Add(sample);
  constexpr uint64_t kMaxSize = uint64_t{1} << 48;
  HeapBlock block;
  if (trailer.size() < sizeof block) return;
  std::memcpy(&block, trailer.data(), sizeof block);
  if (block.size <= kMaxSize && block.interval != 0 &&
      block.interval <= kMaxSize && block.kind <= BlockKind::kArena)
    sink.Add(BlockAllocated{&sample, block});
}

void DecodeHeapNote(std::span<const std::byte> record, EventSink& sink) {
  HeapNote note = {};
  std::memcpy(&note, record.data(), std::min(record.size(), sizeof note));
  if (note.news <= HeapNews::kAbandoned)
    sink.Add(HeapChanged{note.record.process, note.record.exec,
                         ToTimePoint(note.time_ns), note.news, note.id,
                         note.bytes});
}

void DecodeSpan(std::span<const std::byte> record, EventSink& sink) {
  struct {
    SpanNote note;
    int64_t begin_ns;
    int64_t end_ns;
  } head;
  constexpr size_t kTextOffset = sizeof(SpanNote) + offsetof(EndedSpan, text);
  if (record.size() < kTextOffset ||
      record.size() > sizeof(SpanNote) + sizeof(EndedSpan))
    return;
  std::memcpy(&head, record.data(), sizeof head);
  std::string_view text(
      reinterpret_cast<const char*>(record.data()) + kTextOffset,
      record.size() - kTextOffset);
  const std::string_view key = TakeTerminated(text);
  const std::optional<SpanLabel> span =
      SpanLabel::Read(key, TakeTerminated(text));
  const std::string_view trace_id = TakeTerminated(text);
  const TimePoint end = ToTimePoint(head.end_ns);
  if (span && span->id != 0)
    sink.Add(
        SpanEnded{head.note.record.process, head.note.thread, *span,
                  std::max<Nanos>(end - ToTimePoint(head.begin_ns), Nanos()),
                  end, trace_id, text});
}

void DecodeThread(std::span<const std::byte> record, EventSink& sink) {
  ThreadNote note = {};
  std::memcpy(&note, record.data(), std::min(record.size(), sizeof note));
  constexpr Nanos kMaxTime = std::chrono::days(365);
  if (note.is_ending == 0)
    return sink.Add(
        ProcessSeen{note.record.process, note.record.exec, note.parent});
  sink.Add(
      ThreadCounted{note.record.process, note.record.exec, note.thread,
                    std::string(ToText(note.name)), ToTimePoint(note.time_ns),
                    std::clamp(Nanos(note.cpu_time_ns), Nanos(), kMaxTime)});
}

void DecodeModule(std::span<const std::byte> record, EventSink& sink) {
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
  sink.Add(ModuleDescribed{module.record.process, module.record.exec,
                           std::move(file)});
}

}  // namespace

void DecodeRecords(const SampleBuffer& buffer, EventSink& sink) {
  const HeapRecordsLost heap_loss = {buffer.TakeHeapLoss(/*is_of_free=*/false),
                                     buffer.TakeHeapLoss(/*is_of_free=*/true)};
  buffer.Drain([&sink](std::span<const std::byte> record) {
    RecordHeader header;
    if (record.size() < sizeof header) return;
    std::memcpy(&header, record.data(), sizeof header);
    const RecordHeader::Kind kind = header.kind;
    const std::span<const std::byte> content = record.subspan(sizeof header);
    if (kind == RecordHeader::kCommand)
      sink.Add(CommandDescribed{
          header.exec,
          {reinterpret_cast<const char*>(content.data()), content.size()}});
    if (kind == RecordHeader::kCode) {
      CodeDescription code;
      TimePoint since;
      if (ReadCodeDescription(content, &code, &since))
        sink.Add(CodeDescribed{
            header.process, std::make_shared<CodeDescription>(std::move(code)),
            since});
    }
    if (TickRequest request; kind == RecordHeader::kTickRequest &&
                             content.size() >= sizeof request) {
      std::memcpy(&request, content.data(), sizeof request);
      sink.Add(TicksRequested{header.process, header.exec, request.thread,
                              Nanos(request.early_interval_ns)});
    }
    if (kind == RecordHeader::kSample) DecodeSample(record, sink);
    if (kind == RecordHeader::kModule) DecodeModule(record, sink);
    if (kind == RecordHeader::kThread) DecodeThread(record, sink);
    if (kind == RecordHeader::kHeap) DecodeHeapNote(record, sink);
    if (kind == RecordHeader::kSpan) DecodeSpan(record, sink);
  });
  buffer.lost_spans().Take([&sink](uint32_t name_hash, uint32_t count) {
    sink.Add(SpansLost{name_hash, count});
  });
  if (heap_loss.allocations + heap_loss.frees != 0) sink.Add(heap_loss);
  if (const Nanos time = buffer.TakeOwnTime(); time > Nanos())
    sink.Add(OwnTimeUsed{time});
  if (const Ring::Loss loss = buffer.TakeLoss(); loss.records != 0)
    sink.Add(SamplesLost{loss.records,
                         std::chrono::microseconds(loss.microseconds)});
}

}  // namespace tickwalk::internal

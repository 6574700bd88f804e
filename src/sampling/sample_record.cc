#include "sampling/sample_record.h"

#include <algorithm>
#include <cstring>

#include "platform/thread.h"
#include "unwind/walk_stack.h"

namespace tickwalk::internal {
namespace {

using Mark = LibraryMarks::Mark;

struct SampleHeader {
  uint64_t thread;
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

size_t KindsOffset(size_t frames) {
  return sizeof(SampleHeader) + frames * sizeof(void*);
}
size_t MarksOffset(size_t frames) {
  return AlignUp(KindsOffset(frames) + frames, kWordSize);
}

}  // namespace

size_t MaxSampleRecordSize(size_t max_frames) noexcept {
  return MarksOffset(max_frames) + sizeof(LibraryMarks) + sizeof(SampleLabels);
}

void WriteSampleRecord(Ring& ring, const RegisterState& registers,
                       ThreadId thread, Nanos weight, size_t max_frames,
                       Unwinder unwinder) noexcept {
  std::byte* record = ring.Reserve(MaxSampleRecordSize(max_frames));
  if (record == nullptr)
    return ring.CountLoss(static_cast<uint32_t>(weight.count() / 1000));

  // Each array starts at its place for the deepest stack, and is then moved up.
  auto* frames = reinterpret_cast<void**>(record + sizeof(SampleHeader));
  auto* kinds = reinterpret_cast<FrameKind*>(record + KindsOffset(max_frames));
  auto* libraries = new (record + MarksOffset(max_frames)) LibraryMarks;
  auto* labels = new (libraries + 1) SampleLabels;
  SampleInfo info;
  WalkOptions options;
  options.unwinder = unwinder;
  options.frame_kinds = kinds;
  const bool is_trusted =
      WalkStack(registers, FindThreadRecord(SampledThreadKey()), options,
                {frames, max_frames, info, *libraries, nullptr, labels});

  const size_t count = info.frames_count;
  const size_t marks_size = libraries->count * sizeof(Mark);
  new (record) SampleHeader{thread,
                            Nanos(Clock::now().time_since_epoch()).count(),
                            weight.count(),
                            static_cast<uint16_t>(count),
                            static_cast<uint16_t>(labels->size),
                            static_cast<uint8_t>(libraries->count),
                            static_cast<uint8_t>(info.end),
                            info.vm_state,
                            is_trusted ? uint8_t{0} : uint8_t{1}};
  std::memmove(record + KindsOffset(count), kinds, count);
  std::memmove(record + MarksOffset(count), libraries->marks, marks_size);
  const size_t labels_size = labels->size;
  std::memmove(record + MarksOffset(count) + marks_size, labels->text,
               labels_size);
  ring.Commit(MarksOffset(count) + marks_size + labels_size);
}

std::optional<SampleView> ReadSampleRecord(
    std::span<const std::byte> record) noexcept {
  SampleHeader header;
  if (record.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, record.data(), sizeof header);
  const size_t count = header.frames_count;
  const size_t labels_offset =
      MarksOffset(count) + header.libraries_count * sizeof(Mark);
  if (labels_offset + header.labels_size > record.size()) return std::nullopt;
  return SampleView{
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
      .is_spoiled = header.is_spoiled != 0};
}

}  // namespace tickwalk::internal

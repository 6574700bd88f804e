// What a SampleBuffer holds. A record starts with its kind, and is either
//
//   SampleHeader | frames | frame kinds, padded | library marks | labels
//   | guest frames | for a wait, perhaps an AwaitedNote and its name;
//     for an allocation, its HeapBlock
//
// or a HeapNote, a SpanNote, a thread's name, a request for ticks, a command
// line, a description of generated code, or a ModuleNote that is cut short
// after its path.
#ifndef TICKWALK_SAMPLING_RECORD_LAYOUT_H_
#define TICKWALK_SAMPLING_RECORD_LAYOUT_H_

#include "sampling/sample_record.h"

namespace tickwalk::internal::record_layout {

using Mark = LibraryMarks::Mark;

struct RecordHeader {
  enum Kind : uint32_t {
    kSample,
    kModule,
    kThread,
    kCommand,
    kCode,
    kTickRequest,
    kHeap,
    kSpan
  };
  Kind kind;
  uint32_t process;
  uint32_t exec;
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
  uint8_t is_estimated : 1;
  uint8_t has_awaited : 1;
  uint8_t is_allocation : 1;
  ShortName thread_name;
  uint64_t guest_frames_size;
};
static_assert(sizeof(SampleHeader) % Ring::kAlignment == 0);

struct AwaitedNote {  // It need not be aligned.
  AwaitedFacts facts;
  Holder holder;
  uint32_t name_size;
};

struct HeapNote {
  RecordHeader record;
  HeapNews news;
  int64_t time_ns;
  uint64_t id;
  uint64_t bytes;
};

struct SpanNote {  // The used part of an EndedSpan follows.
  RecordHeader record;
  uint32_t thread;
};

struct ThreadNote {
  RecordHeader record;
  uint32_t thread;
  ShortName name;
  int64_t cpu_time_ns;
  int64_t time_ns;
  uint32_t parent;
  uint8_t is_ending;
};

struct TickRequest {
  uint32_t thread;
  uint32_t early_interval_ns;
};

struct ModuleRecord {
  RecordHeader record;
  ModuleNote note;

  size_t size() const {
    return ToAddress(note.path) + note.path_size - ToAddress(this);
  }
};

inline size_t KindsOffset(size_t frames) {
  return sizeof(SampleHeader) + frames * sizeof(void*);
}
inline size_t MarksOffset(size_t frames) {
  return AlignUp(KindsOffset(frames) + frames, kWordSize);
}

}  // namespace tickwalk::internal::record_layout

#endif  // TICKWALK_SAMPLING_RECORD_LAYOUT_H_

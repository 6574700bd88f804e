// All that a session learns comes to it as one of these. A view or a pointer in
// an event is valid only during the call that passes it on.
#ifndef TICKWALK_SESSION_EVENTS_H_
#define TICKWALK_SESSION_EVENTS_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/awaited.h"
#include "base/heap_block.h"
#include "base/holder.h"
#include "base/label_text.h"
#include "ledger/charge.h"
#include "model/memory_mapping.h"
#include "platform/modules.h"
#include "tickwalk/code_events.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

struct Program;

struct SampleTaken {
  uint64_t process = 0;
  // What the process was running: by the number of its exec, unless `program`
  // is set.
  uint32_t exec = 0;
  const std::shared_ptr<const Program>* program = nullptr;
  ThreadId thread = 0;
  TimePoint time;
  Charge charge;
  WalkEnd end = WalkEnd::kNoRule;
  VmState vm_state = VmState::kNone;
  std::span<void* const> frames = {};
  const FrameKind* kinds = nullptr;
  std::span<const LibraryMarks::Mark> libraries = {};
  std::string_view labels = {};       // As in SampleLabels.
  std::string_view thread_name = {};  // It may be empty, or out of date.
  bool is_spoiled = false;
  bool updates_stats = true;
  std::string_view guest_frames = {};  // As GuestFrameWriter writes them.
  // Inside all the others, innermost first. None is a return address.
  std::span<void* const> kernel_frames = {};
  const Awaited* awaited = nullptr;  // Only for time off the CPU.
  Holder holder = {};
};
struct SamplesLost {
  uint64_t count = 0;
  Nanos weight{};
};

struct BlockAllocated {
  const SampleTaken* sample = nullptr;  // Its stack and time. It has no weight.
  HeapBlock block;
};
struct HeapChanged {
  uint64_t process = 0;
  uint32_t exec = 0;
  TimePoint time;
  HeapNews news = HeapNews::kFreed;
  uint64_t id = 0;  // These two are of what was freed.
  uint64_t bytes = 0;
};
// It comes after all that was written before the loss.
struct HeapRecordsLost {
  uint64_t allocations = 0;
  uint64_t frees = 0;
};

struct SpanEnded {
  uint64_t process = 0;
  ThreadId thread = 0;
  SpanLabel span;
  Nanos duration{};
  TimePoint end;
  std::string_view trace_id = {};
  std::string_view labels = {};  // As in SampleLabels.
};
struct SpansLost {
  uint32_t name_hash = 0;  // See LostSpans.
  uint64_t count = 0;
};

// A source follows the thread from now until its ThreadEnded.
struct ThreadStarted {
  uint64_t process = 0;
  ThreadId thread = 0;
  std::string name;
  uint64_t forked_from = 0;  // Set if the process has just begun too.
};
struct ThreadRenamed {
  ThreadId thread = 0;
  std::string_view name;
};
// The last reading of a thread's clock. It comes after all of its samples.
struct ThreadCounted {
  uint64_t process = 0;
  uint32_t exec = 0;
  ThreadId thread = 0;
  std::string name;  // Empty if it is not known.
  TimePoint time;
  std::optional<Nanos>
      cpu_time;  // Unset if some of it was left unsampled on purpose.
};
// CPU time that tickwalk's own threads used inside the target.
struct OwnTimeUsed {
  Nanos time{};
};
// A thread has a timer, and is ready for finer ticks. Only its source needs
// this.
struct TicksRequested {
  uint64_t process = 0;
  uint32_t exec = 0;
  ThreadId thread = 0;
  Nanos early_interval{};  // As in TickAccount, or zero.
};
struct ThreadEnded {
  ThreadId thread = 0;
};

struct ProcessSeen {
  uint64_t process = 0;
  uint32_t exec = 0;
  uint64_t parent = 0;  // 0 if it is not known.
};
// These three are for a process whose threads are followed.
struct ExecCalled {
  uint64_t process = 0;
  std::string_view name;  // Of the new program.
};
struct ArgumentsRead {
  uint64_t process = 0;
  ThreadId thread = 0;  // Any that is alive.
  std::string arguments;
};
struct CodeMapped {
  uint64_t process = 0;
  ThreadId thread = 0;
  CodeMapping mapping;
};

// These three are what a process says of itself.
struct CommandDescribed {
  uint32_t exec = 0;
  std::string_view
      text;  // Its folder, and then its arguments. Each ends in a NUL.
};
struct ModuleDescribed {
  uint64_t process = 0;
  uint32_t exec = 0;
  ModuleFile file;  // The path is the loader's, so it may be relative.
  bool is_permanent = false;  // The first such is the program.
};
struct CodeDescribed {  // Generated code, or bytecode.
  uint64_t process = 0;
  std::shared_ptr<const CodeDescription> code;
  TimePoint since;
};

// Something that the user should hear of, once for each profile.
struct TroubleMet {
  std::string warning;
};

using Event =
    std::variant<SampleTaken, SamplesLost, BlockAllocated, HeapChanged,
                 HeapRecordsLost, SpanEnded, SpansLost, ThreadStarted,
                 ThreadRenamed, ThreadCounted, OwnTimeUsed, TicksRequested,
                 ThreadEnded, ProcessSeen, ExecCalled, ArgumentsRead,
                 CodeMapped, CommandDescribed, ModuleDescribed, CodeDescribed,
                 TroubleMet>;

class EventSink {
 public:
  // If it throws, the event has not counted and may be passed again.
  virtual void Add(const Event& event) = 0;

 protected:
  ~EventSink() = default;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_EVENTS_H_

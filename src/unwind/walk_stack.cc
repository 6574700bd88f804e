#include "unwind/walk_stack.h"

#include "base/guarded_call.h"
#include "platform/context.h"
#include "platform/memory.h"
#include "platform/thread.h"
#include "unwind/cached_walk.h"
#include "unwind/libunwind_walk.h"
#include "unwind/mixed_walker.h"

namespace tickwalk {
namespace internal {

namespace {

// Returns whether the scopes change the walk. Labels and states do not, since
// they take no place in the stack.
TICKWALK_NOINLINE bool ReadScopes(const RegisterState& registers,
                                  ThreadRecord* thread,
                                  const WalkOutput& output) {
  const ScopeReader scopes(thread, ToAddress(registers.sp));
  if (output.labels != nullptr) scopes.CopyLabels(output.labels);
  const ScopeReader::Summary summary = scopes.Summarize();
  output.info.vm_state = summary.state;
  output.info.external_callback_entry = summary.callback;
  return summary.has_frames || summary.state == VmState::kGc;
}

TICKWALK_NOINLINE bool WalkWithRuntime(const RegisterState& registers,
                                       ThreadRecord* thread,
                                       const WalkOptions& options,
                                       const WalkOutput& output) {
  MixedWalker walker(registers, thread, options, output.libraries);
  SampleInfo& info = output.info;
  if (walker.is_trusted()) {
    if (output.top_of_stack != nullptr)
      *output.top_of_stack = ToPointer(walker.TopOfStack().value_or(0));
    info.frames_count = walker.Collect(output.frames, options.frame_kinds,
                                       output.frames_limit, output.places);
  }
  info.end = walker.end();
  if (info.end == WalkEnd::kNotHolder) info = {.end = info.end};
  return walker.is_trusted();
}

TICKWALK_NOINLINE bool WalkNative(const RegisterState& registers,
                                  ThreadRecord* thread,
                                  const WalkOptions& options,
                                  const WalkOutput& output) {
  Walker walker(AddressSpace::Own(), StackReader(thread),
                options.unwinder != Unwinder::kFramePointer, output.libraries);
  SampleInfo& info = output.info;
  if (!walker.Start(registers)) {
    info.end = walker.end();
    return false;
  }
  if (output.top_of_stack != nullptr)
    *output.top_of_stack = ToPointer(walker.TopOfStack().value_or(0));
  if (options.unwinder == Unwinder::kLibunwind && output.frames_limit > 0) {
    output.frames[info.frames_count++] = registers.pc;
    if (options.frame_kinds != nullptr) options.frame_kinds[0] = walker.kind();
    WalkWithLibunwind(registers.context, output.frames, options.frame_kinds,
                      output.frames_limit, &info);
    return true;
  }
  info.frames_count = walker.Collect(output.frames, options.frame_kinds,
                                     output.frames_limit, output.places);
  info.end = walker.end();
  return true;
}

TICKWALK_NOINLINE bool WalkFrames(
    bool (*walk)(const RegisterState&, ThreadRecord*, const WalkOptions&,
                 const WalkOutput&),
    const RegisterState& registers, ThreadRecord* thread,
    const WalkOptions& options, std::span<void*> frames, SampleInfo& info) {
  LibraryMarks::Mark marks[LibraryMarks::kCapacity];
  LibraryList libraries = {marks};
  return walk(registers, thread, options,
              {frames.data(), frames.size(), info, libraries});
}

}  // namespace

TICKWALK_HOT bool WalkStack(const RegisterState& registers,
                            ThreadRecord* thread, const WalkOptions& options,
                            const WalkOutput& output) noexcept {
  rule_cache.PrefetchBlock(ToAddress(registers.pc));
  SampleInfo& info = output.info = {};
  if (output.labels != nullptr) output.labels->size = 0;
  const bool has_scopes =
      thread != nullptr &&
      thread->scopes.depth.load(std::memory_order_relaxed) != 0;
  const bool has_runtime =
      (has_scopes && ReadScopes(registers, thread, output)) ||
      options.guest_only || options.runtime != nullptr;
  if (has_runtime && options.unwinder != Unwinder::kLibunwind)
    return WalkWithRuntime(registers, thread, options, output);
  if (thread == nullptr || options.unwinder != Unwinder::kAuto ||
      output.places != nullptr ||
      !WalkByCache(registers, *thread, output.frames, output.frames_limit,
                   info))
    return WalkNative(registers, thread, options, output);
  if (options.frame_kinds != nullptr)
    std::fill_n(options.frame_kinds, info.frames_count, FrameKind::kNative);
  if (output.top_of_stack != nullptr)
    *output.top_of_stack = ToPointer(LoadForeign(ToAddress(registers.sp)));
  return true;
}

}  // namespace internal

using namespace internal;

TICKWALK_HOT RegisterState
RegisterStateFromContext(const void* context) noexcept {
  RegisterState state;
  if (context != nullptr) {
    RegisterFile registers;
    ReadContext(context, &registers);
    const Frame frame = Frame::From(registers, true);
    const bool uses_alt_fp =
        Cpu::FrameRecordRule(frame.pc).kind == UnwindRule::Kind::kFromAltFp;
    if (frame.sp != Frame::kUnknown)
      state = {ToPointer(frame.address()), ToPointer(frame.sp),
               ToPointer(uses_alt_fp ? frame.alt_fp : frame.fp),
               ToPointer(frame.lr), context};
  }
  MarkInitialized(&state, sizeof state);
  return state;
}

TICKWALK_HOT bool GetStackSample(const RegisterState& registers, void** frames,
                                 size_t frames_limit, SampleInfo* info,
                                 const WalkOptions& options) noexcept {
  SampleInfo unwanted;
  SampleInfo& result = info != nullptr ? *info : unwanted;
  const size_t limit = frames != nullptr ? frames_limit : 0;
  rule_cache.PrefetchBlock(ToAddress(registers.pc));
  ThreadRecord* thread = FindThreadRecord(SampledThreadKey());
  result = {};
  // The usual walk skips all that WalkStack sets up.
  const bool is_usual =
      thread != nullptr &&
      thread->scopes.depth.load(std::memory_order_relaxed) == 0 &&
      options.unwinder == Unwinder::kAuto && options.frame_kinds == nullptr &&
      options.runtime == nullptr && !options.guest_only;
  const bool trusted =
      (is_usual && WalkByCache(registers, *thread, frames, limit, result)) ||
      WalkFrames(is_usual ? WalkNative : WalkStack, registers, thread, options,
                 {frames, limit}, result);
  MarkInitialized(&result, sizeof result);
  MarkInitialized(frames, result.frames_count * sizeof *frames);
  if (options.frame_kinds != nullptr)
    MarkInitialized(options.frame_kinds, result.frames_count);
  return trusted;
}

void TickSample::Init(const RegisterState& registers,
                      const WalkOptions& options) noexcept {
  WalkOptions own_options = options;
  own_options.frame_kinds = frame_kinds;
  SampleInfo info;
  tos = nullptr;
  LibraryList met = {libraries.marks};
  const bool trusted =
      WalkStack(registers, FindThreadRecord(SampledThreadKey()), own_options,
                {frames, kMaxFramesCount, info, met, &tos, &labels});
  libraries.count = met.count;
  if (info.external_callback_entry != nullptr) tos = nullptr;
  pc = trusted ? registers.pc : nullptr;
  external_callback_entry = info.external_callback_entry;
  state = info.vm_state;
  end = info.end;
  frames_count = info.frames_count;
  update_stats = true;
  thread = SampledThreadId();
  timestamp = std::chrono::steady_clock::now();
  MarkInitialized(this, sizeof *this);
}

Status PrepareUnwinder(Unwinder unwinder) noexcept {
  Status result = GuardedCall([unwinder]() -> Status {
    PrepareModules();
    if (unwinder == Unwinder::kAuto || unwinder == Unwinder::kFramePointer)
      return {};
    if (unwinder != Unwinder::kLibunwind)
      return {StatusCode::kInvalidArgument, "no such unwinder"};
    Status status = LoadLibunwind();
    WarmUpLibunwind();
    return status;
  });
  MarkInitialized(result);
  return result;
}

}  // namespace tickwalk

#include "unwind/walk_stack.h"

#include "base/guarded_call.h"
#include "platform/context.h"
#include "platform/memory.h"
#include "platform/thread.h"
#include "unwind/libunwind_walk.h"
#include "unwind/mixed_walker.h"
#include "unwind/quick_walk.h"

namespace tickwalk {
namespace internal {

namespace {

TICKWALK_NOINLINE bool WalkWithRuntime(const RegisterState& registers,
                                       ThreadRecord* thread,
                                       const WalkOptions& options,
                                       const WalkOutput& output) {
  MixedWalker walker(registers, thread, options, output.libraries);
  SampleInfo& info = output.info;
  info.vm_state = walker.summary().state;
  info.external_callback_entry = walker.summary().callback;
  if (walker.is_trusted()) {
    if (output.top_of_stack != nullptr &&
        info.external_callback_entry == nullptr) {
      *output.top_of_stack = ToPointer(walker.TopOfStack().value_or(0));
    }
    info.frames_count =
        walker.Collect(output.frames, options.frame_kinds, output.frames_limit);
  }
  info.end = walker.end();
  return walker.is_trusted();
}

TICKWALK_NOINLINE bool WalkNative(const RegisterState& registers,
                                  ThreadRecord* thread,
                                  const WalkOptions& options,
                                  const WalkOutput& output) {
  Walker walker(thread, options.unwinder != Unwinder::kFramePointer,
                output.libraries);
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
  info.frames_count =
      walker.Collect(output.frames, options.frame_kinds, output.frames_limit);
  info.end = walker.end();
  return true;
}

bool WalkFully(const RegisterState& registers, ThreadRecord* thread,
               const WalkOptions& options, const WalkOutput& output) {
  output.info = {};
  if (output.labels != nullptr)
    ScopeReader(thread, ToAddress(registers.sp)).CopyLabels(output.labels);
  const bool has_runtime = !ScopeReader(thread, 0).empty() ||
                           options.guest_only || options.runtime != nullptr;
  return has_runtime && options.unwinder != Unwinder::kLibunwind
             ? WalkWithRuntime(registers, thread, options, output)
             : WalkNative(registers, thread, options, output);
}

}  // namespace

bool WalkStack(const RegisterState& registers, ThreadRecord* thread,
               const WalkOptions& options, const WalkOutput& output) noexcept {
  rule_cache.PrefetchBlock(ToAddress(registers.pc));
  if (output.labels != nullptr) output.labels->size = 0;
  if (!WalkQuickly(registers, thread, options, output.frames,
                   output.frames_limit, output.info))
    return WalkFully(registers, thread, options, output);
  output.libraries.count = 0;
  if (output.top_of_stack != nullptr)
    *output.top_of_stack = ToPointer(LoadForeign(ToAddress(registers.sp)));
  return true;
}

}  // namespace internal

using namespace internal;

RegisterState RegisterStateFromContext(const void* context) noexcept {
  RegisterState state;
  if (context != nullptr) {
    RegisterFile registers;
    ReadContext(context, &registers);
    const Frame frame = Frame::From(registers, true);
    const bool uses_alt_fp =
        Cpu::FrameRecordRule(frame.pc).kind == UnwindRule::Kind::kFromAltFp;
    state = {ToPointer(frame.address()), ToPointer(frame.sp),
             ToPointer(uses_alt_fp ? frame.alt_fp : frame.fp),
             ToPointer(frame.lr), context};
  }
  MarkInitialized(&state, sizeof state);
  return state;
}

bool GetStackSample(const RegisterState& registers, void** frames,
                    size_t frames_limit, SampleInfo* info,
                    const WalkOptions& options) noexcept {
  SampleInfo unwanted;
  SampleInfo& result = info != nullptr ? *info : unwanted;
  LibraryMarks libraries;
  const bool trusted = WalkStack(
      registers, FindThreadRecord(SampledThreadKey()), options,
      {frames, frames != nullptr ? frames_limit : 0, result, libraries});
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
  const bool trusted =
      WalkStack(registers, FindThreadRecord(SampledThreadKey()), own_options,
                {frames, kMaxFramesCount, info, libraries, &tos, &labels});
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

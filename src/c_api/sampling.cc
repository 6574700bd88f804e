#include <new>

#include "c_api/convert.h"
#include "sampling/record_allocation.h"
#include "tickwalk/frame_iterator.h"
#include "tickwalk/heap.h"
#include "tickwalk/sampler.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/tick_sample.h"

using namespace tickwalk;
using namespace tickwalk::internal;

static_assert(static_cast<int>(WalkEnd::kNotHolder) == TW_NOT_HOLDER &&
              static_cast<int>(VmState::kOther) == TW_STATE_OTHER &&
              static_cast<int>(FrameKind::kExit) == TW_FRAME_EXIT);

struct tw_sampler : Sampler {  // NOLINT(readability-identifier-naming)
  using Sampler::Sampler;
};

namespace {

WalkOptions FromC(const tw_walk_options* options) {
  const tw_walk_options given = ReadSized(options);
  return {static_cast<Unwinder>(given.unwinder),
          reinterpret_cast<FrameKind*>(given.frame_kinds), given.runtime,
          given.guest_only != 0, given.include_called_function != 0};
}

}  // namespace

tw_status tw_prepare_unwinder(int unwinder) {
  return ToC(PrepareUnwinder(static_cast<Unwinder>(unwinder)));
}

int tw_register_thread() { return RegisterThread(); }
int tw_register_stack(const void* lowest_address, size_t size) {
  return RegisterStack(lowest_address, size);
}
int tw_unregister_stack(const void* lowest_address) {
  return UnregisterStack(lowest_address);
}
void tw_refresh_modules() { RefreshModules(); }
uint64_t tw_current_thread_id() { return CurrentThreadId(); }

void tw_registers_from_context(const void* context, tw_registers* registers) {
  WriteSized(ToC(RegisterStateFromContext(context)), registers);
}

int tw_get_stack_sample(const tw_registers* registers, void** frames,
                        size_t frames_limit, tw_sample_info* info,
                        const tw_walk_options* options) {
  SampleInfo result;
  const bool is_trusted = GetStackSample(FromC(ReadSized(registers)), frames,
                                         frames_limit, &result, FromC(options));
  WriteSized({0, result.frames_count, result.external_callback_entry,
              static_cast<int>(result.vm_state), static_cast<int>(result.end)},
             info);
  return is_trusted;
}

int tw_for_each_frame(const tw_registers* registers,
                      const tw_walk_options* options,
                      int (*visit)(const tw_stack_frame* frame, void* data),
                      void* data) {
  FrameIterator frames(FromC(ReadSized(registers)), FromC(options));
  for (StackFrame own; frames.Next(&own);) {
    const tw_stack_frame frame = {sizeof frame,
                                  own.address,
                                  own.sp,
                                  own.fp,
                                  static_cast<int>(own.kind),
                                  0};
    if (visit(&frame, data) == 0) return TW_FRAME_LIMIT;
  }
  return static_cast<int>(frames.end());
}

void tw_tick_init(tw_tick* tick, const tw_registers* registers,
                  const tw_walk_options* options) {
  static_assert(sizeof(TickSample) <= sizeof *tick);
  (new (tick->opaque) TickSample)
      ->Init(FromC(ReadSized(registers)), FromC(options));
}

tw_sampler* tw_sampler_create(tw_tick_callback callback, void* data,
                              const tw_sampler_options* options) {
  const tw_sampler_options given = ReadSized(options);
  SamplerOptions own = {
      .thread = given.thread, .signal = given.signal, .runtime = given.runtime};
  if (given.interval_ns != 0)
    own.interval = std::chrono::nanoseconds(given.interval_ns);
  return NoteIfNull(ValueOrEmpty([&] {
    const auto forward = [callback, data](const RegisterState& registers) {
      const tw_registers converted = ToC(registers);
      callback(&converted, data);
    };
    return new tw_sampler(
        callback != nullptr ? Sampler::Callback(forward) : nullptr, own);
  }));
}

void tw_sampler_destroy(tw_sampler* sampler) { delete sampler; }
tw_status tw_sampler_start(tw_sampler* sampler) {
  return ToC(sampler != nullptr ? sampler->Start() : OutOfMemory());
}
void tw_sampler_stop(tw_sampler* sampler) { sampler->Stop(); }
void tw_sampler_pause(tw_sampler* sampler) { sampler->Pause(); }
void tw_sampler_resume(tw_sampler* sampler) { sampler->Resume(); }
int tw_sampler_is_active(const tw_sampler* sampler) {
  return sampler->IsActive();
}
uint64_t tw_sampler_samples_taken(const tw_sampler* sampler) {
  return sampler->samples_taken();
}

void tw_record_allocation(const void* block, size_t bytes) {
  RecordAllocationOf(TICKWALK_RETURN_ADDRESS(), block, bytes);
}
void tw_record_free(const void* block) { RecordFree(block); }

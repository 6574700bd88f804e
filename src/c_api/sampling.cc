#include <new>

#include "c_api/convert.h"
#include "tickwalk/sampler.h"
#include "tickwalk/stack_sample.h"

using namespace tickwalk;
using namespace tickwalk::internal;

static_assert(static_cast<int>(WalkEnd::kNotHolder) == TW_NOT_HOLDER &&
              static_cast<int>(VmState::kOther) == TW_STATE_OTHER &&
              static_cast<int>(FrameKind::kExit) == TW_FRAME_EXIT);

struct tw_sampler : Sampler {  // NOLINT(readability-identifier-naming)
  using Sampler::Sampler;
};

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
  const tw_walk_options given = ReadSized(options);
  const WalkOptions own = {static_cast<Unwinder>(given.unwinder),
                           reinterpret_cast<FrameKind*>(given.frame_kinds),
                           given.runtime, given.guest_only != 0,
                           given.include_called_function != 0};
  SampleInfo result;
  const bool is_trusted = GetStackSample(FromC(ReadSized(registers)), frames,
                                         frames_limit, &result, own);
  WriteSized({0, result.frames_count, result.external_callback_entry,
              static_cast<int>(result.vm_state), static_cast<int>(result.end)},
             info);
  return is_trusted;
}

tw_sampler* tw_sampler_create(tw_tick_callback callback, void* data,
                              const tw_sampler_options* options) {
  const tw_sampler_options given = ReadSized(options);
  SamplerOptions own = {
      .thread = given.thread, .signal = given.signal, .runtime = given.runtime};
  if (given.interval_ns != 0)
    own.interval = std::chrono::nanoseconds(given.interval_ns);
  return ValueOrEmpty([&] {
    const auto forward = [callback, data](const RegisterState& registers) {
      const tw_registers converted = ToC(registers);
      callback(&converted, data);
    };
    return new tw_sampler(
        callback != nullptr ? Sampler::Callback(forward) : nullptr, own);
  });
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

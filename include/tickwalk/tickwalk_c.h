/* The C API, with a stable ABI. Each function does what the C++ one that it is
 * named after does, and is as signal-safe and thread-safe as that one.
 *
 * Set `struct_size` to the size of each struct that has one, and zero the rest:
 * zero always means the default. Later versions add fields only at the end, and
 * touch no more of a struct than its size says. */
#ifndef TICKWALK_TICKWALK_C_H_
#define TICKWALK_TICKWALK_C_H_

#include <stddef.h>
#include <stdint.h>

#include "tickwalk/export.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/* Errors. */
typedef int tw_status;
enum {
  TW_OK,
  TW_INVALID_ARGUMENT,
  TW_ALREADY_RUNNING,
  TW_UNSUPPORTED,
  TW_IO_ERROR,
  TW_SYSTEM_ERROR
};
/* The cause of this thread's last failure. Thread-safe, not signal-safe. */
TICKWALK_API const char* tw_last_error(void);

/* The walker. The first four are thread-safe; the last two are signal-safe too.
 */
enum {
  TW_COMPLETE,
  TW_GUESSED,
  TW_FRAME_LIMIT,
  TW_BAD_STACK,
  TW_BAD_ADDRESS,
  TW_NO_RULE,
  TW_GUEST_MOVING,
  TW_NOT_HOLDER
};
enum {
  TW_STATE_NONE,
  TW_STATE_GUEST,
  TW_STATE_GC,
  TW_STATE_COMPILER,
  TW_STATE_EXTERNAL,
  TW_STATE_IDLE,
  TW_STATE_OTHER
};
enum { TW_UNWINDER_AUTO, TW_UNWINDER_FRAME_POINTER, TW_UNWINDER_LIBUNWIND };
enum {
  TW_FRAME_NATIVE,
  TW_FRAME_SIGNAL,
  TW_FRAME_FIBER_START,
  TW_FRAME_GENERATED,
  TW_FRAME_STUB,
  TW_FRAME_INTERPRETED,
  TW_FRAME_ENTRY,
  TW_FRAME_EXIT
};

typedef struct tw_runtime tw_runtime;
typedef struct tw_registers {
  size_t struct_size;
  void *pc, *sp, *fp, *lr;
  const void* context;
} tw_registers;
typedef struct tw_walk_options {
  size_t struct_size;
  uint8_t* frame_kinds;
  const tw_runtime* runtime;
  int unwinder;
  int guest_only;
  int include_called_function;
  int reserved;
} tw_walk_options;
typedef struct tw_sample_info {
  size_t struct_size;
  size_t frames_count;
  void* external_callback_entry;
  int vm_state;
  int end;
} tw_sample_info;

TICKWALK_API int tw_register_thread(void);
TICKWALK_API int tw_register_stack(const void* lowest_address, size_t size);
TICKWALK_API int tw_unregister_stack(const void* lowest_address);
TICKWALK_API void tw_refresh_modules(void);
TICKWALK_API void tw_registers_from_context(const void* context,
                                            tw_registers* registers);
/* `info` and `options` may be null. */
TICKWALK_API int tw_get_stack_sample(const tw_registers* registers,
                                     void** frames, size_t frames_limit,
                                     tw_sample_info* info,
                                     const tw_walk_options* options);

/* Thread-safe, not signal-safe. */
TICKWALK_API tw_status tw_prepare_unwinder(int unwinder);

/* FrameIterator: calls `visit` until it returns 0, and returns how the walk
 * ended, or TW_FRAME_LIMIT if `visit` ended it. Signal-safe. */
typedef struct tw_stack_frame {
  size_t struct_size;
  void *address, *sp, *fp;
  int kind;
  int reserved;
} tw_stack_frame;
TICKWALK_API int tw_for_each_frame(
    const tw_registers* registers, const tw_walk_options* options,
    int (*visit)(const tw_stack_frame* frame, void* data), void* data);

/* TickSample. Filling one is signal-safe. */
typedef struct tw_tick {
  uint64_t opaque[512];
} tw_tick;
TICKWALK_API void tw_tick_init(tw_tick* tick, const tw_registers* registers,
                               const tw_walk_options* options);

/* The sampler. Pause, resume and the two queries are signal-safe. */
typedef struct tw_sampler tw_sampler;
typedef void (*tw_tick_callback)(const tw_registers* registers, void* data);
typedef struct tw_sampler_options {
  size_t struct_size;
  const tw_runtime* runtime;
  int64_t interval_ns;
  uint64_t thread;
  int signal;
  int reserved;
} tw_sampler_options;

/* Each create gives null without memory, and takes null for default options. */
TICKWALK_API tw_sampler* tw_sampler_create(tw_tick_callback callback,
                                           void* data,
                                           const tw_sampler_options* options);
TICKWALK_API void tw_sampler_destroy(tw_sampler* sampler);
TICKWALK_API tw_status tw_sampler_start(tw_sampler* sampler);
TICKWALK_API void tw_sampler_stop(tw_sampler* sampler);
TICKWALK_API void tw_sampler_pause(tw_sampler* sampler);
TICKWALK_API void tw_sampler_resume(tw_sampler* sampler);
TICKWALK_API int tw_sampler_is_active(const tw_sampler* sampler);
TICKWALK_API uint64_t tw_sampler_samples_taken(const tw_sampler* sampler);
TICKWALK_API uint64_t tw_current_thread_id(void);

/* For a host's own allocator. Thread-safe, not signal-safe. */
TICKWALK_API void tw_record_allocation(const void* block, size_t bytes);
TICKWALK_API void tw_record_free(const void* block);

/* The profiler, which needs the full library. Thread-safe, not signal-safe. */
enum {
  TW_FORMAT_FOLDED,
  TW_FORMAT_TEXT,
  TW_FORMAT_PPROF,
  TW_FORMAT_SPEEDSCOPE,
  TW_FORMAT_CPUPROFILE,
  TW_FORMAT_HTML
};
enum { TW_CLOCK_CPU, TW_CLOCK_WALL };
enum { TW_SOURCE_AUTO, TW_SOURCE_SIGNAL, TW_SOURCE_TIMER, TW_SOURCE_PERF };
typedef struct tw_profiler tw_profiler;
typedef struct tw_profile tw_profile;
typedef struct tw_profiler_options {
  size_t struct_size;
  size_t max_frames;
  size_t memory_limit;
  int rate_hz;
  int signal;
  int symbolize_later;
  int keep_times;
  int clock;
  int source;
  int fetch_debug_data;
  int reserved;
  size_t symbol_cache_limit; /* 1 keeps nothing. */
  int unwinder;
  int reserved2;
  int wake_waiting_threads;
  int reserved3;
  size_t heap_interval;
  int heap;
  int reserved4;
  const char* const* tags; /* A key, its value, and so on, up to a null. */
} tw_profiler_options;

TICKWALK_API tw_profiler* tw_profiler_create(
    const tw_profiler_options* options);
TICKWALK_API void tw_profiler_destroy(tw_profiler* profiler);
TICKWALK_API tw_status tw_profiler_start(tw_profiler* profiler);
/* These two give null without memory, and then keep the samples. */
TICKWALK_API tw_profile* tw_profiler_flush(tw_profiler* profiler);
TICKWALK_API tw_profile* tw_profiler_stop(tw_profiler* profiler);
TICKWALK_API void tw_profile_destroy(tw_profile* profile);
TICKWALK_API tw_status tw_profile_status(const tw_profile* profile);
TICKWALK_API tw_status tw_profile_save(const tw_profile* profile,
                                       const char* utf8_path);
/* Calls `write` once, with all of the bytes. */
TICKWALK_API tw_status tw_profile_serialize(
    const tw_profile* profile, int format,
    void (*write)(const char* bytes, size_t size, void* data), void* data);

/* Profiles as data. A function that makes a profile sets `*out` only if it
 * succeeds. Text is not terminated, and lasts for the call that shows it. */
enum {
  TW_THREAD_UNKNOWN,
  TW_THREAD_USER,
  TW_THREAD_SYSTEM,
  TW_THREAD_RUNNING,
  TW_THREAD_RUNNABLE,
  TW_THREAD_WAITING
};
typedef struct tw_text {
  const char* bytes;
  size_t size;
} tw_text;
typedef struct tw_stats {
  size_t struct_size;
  uint64_t samples, lost_samples, spoiled_samples, truncated_samples,
      guessed_samples;
  int64_t sampled_ns, missed_ns, duration_ns;
} tw_stats;
typedef struct tw_profile_frame {
  size_t struct_size;
  tw_text function, file, module;
  uint64_t address;
  int line;
  int is_inlined;
} tw_profile_frame;
typedef struct tw_profile_sample {
  size_t struct_size;
  const void* internal;
  int64_t weight_ns;
  int64_t time_ns; /* -1 if it has none. */
  uint64_t ticks, thread, process;
  tw_text thread_name, command;
  size_t frames_count, labels_count;
  int state;
  int vm_state;
  int is_estimated;
  int reserved;
} tw_profile_sample;
typedef struct tw_function_change {
  size_t struct_size;
  tw_text function;
  int64_t self_ns, total_ns, base_self_ns, base_total_ns;
  int is_within_noise;
  int reserved;
} tw_function_change;

TICKWALK_API void tw_profile_stats(const tw_profile* profile, tw_stats* stats);
TICKWALK_API tw_status tw_profile_load(const char* utf8_path, tw_profile** out);
TICKWALK_API tw_status tw_profile_merge(const tw_profile* const* profiles,
                                        size_t count, tw_profile** out);
TICKWALK_API tw_status tw_profile_for_each_sample(
    const tw_profile* profile,
    void (*visit)(const tw_profile_sample* sample, void* data), void* data);
TICKWALK_API tw_status
tw_profile_filter(const tw_profile* profile,
                  int (*is_wanted)(const tw_profile_sample* sample, void* data),
                  void* data, tw_profile** out);
TICKWALK_API tw_status tw_profile_with_value(const tw_profile* profile,
                                             const char* name,
                                             tw_profile** out);
TICKWALK_API tw_status tw_profile_compare(
    const tw_profile* profile, const tw_profile* base, int scale,
    void (*visit)(const tw_function_change* change, void* data), void* data);
/* These two return 0 if `index` is past the sample's count. */
TICKWALK_API int tw_sample_frame(const tw_profile_sample* sample, size_t index,
                                 tw_profile_frame* frame);
TICKWALK_API int tw_sample_label(const tw_profile_sample* sample, size_t index,
                                 tw_text* key, tw_text* value);

/* ProfileBuilder, for one thread at a time. It uses those of the options that
 * it has. */
typedef struct tw_builder tw_builder;
TICKWALK_API tw_builder* tw_builder_create(const tw_profiler_options* options);
TICKWALK_API void tw_builder_destroy(tw_builder* builder);
TICKWALK_API tw_status tw_builder_add(tw_builder* builder, const tw_tick* tick,
                                      int64_t weight_ns);
TICKWALK_API tw_status tw_builder_add_lost(tw_builder* builder, uint64_t count);
TICKWALK_API tw_profile* tw_builder_build(tw_builder* builder);

/* ContinuousProfiler and FlightRecorder. Thread-safe, not signal-safe. */
typedef struct tw_continuous tw_continuous;
typedef struct tw_continuous_options {
  size_t struct_size;
  const tw_profiler_options* profiler;
  /* The profile lasts for the call. To keep it, merge it into a new one. */
  void (*callback)(const tw_profile* profile, void* data);
  void* data;
  const char* utf8_folder;
  size_t max_files;
  uint64_t max_bytes;
  int64_t interval_ns;
} tw_continuous_options;
TICKWALK_API tw_continuous* tw_continuous_create(void);
TICKWALK_API void tw_continuous_destroy(tw_continuous* profiler);
TICKWALK_API tw_status tw_continuous_start(
    tw_continuous* profiler, const tw_continuous_options* options);
TICKWALK_API tw_status tw_continuous_stop(tw_continuous* profiler);
TICKWALK_API tw_status tw_continuous_status(const tw_continuous* profiler);

/* Pusher, which needs the push library. Thread-safe, not signal-safe. */
typedef struct tw_pusher tw_pusher;
typedef struct tw_push_options {
  size_t struct_size;
  const char* url;
  const char* utf8_credentials_file;
  const char* utf8_unsent_folder;
  uint64_t max_unsent_bytes;
  uint64_t max_queued_bytes;
  int64_t timeout_ns;
} tw_push_options;
typedef struct tw_push_stats {
  size_t struct_size;
  uint64_t sent, queued, kept, dropped, removed;
} tw_push_stats;
TICKWALK_API tw_pusher* tw_pusher_create(void);
TICKWALK_API void tw_pusher_destroy(tw_pusher* pusher);
TICKWALK_API tw_status tw_pusher_start(tw_pusher* pusher,
                                       const tw_push_options* options);
TICKWALK_API tw_status tw_pusher_push(tw_pusher* pusher,
                                      const tw_profile* profile);
TICKWALK_API tw_status tw_pusher_stop(tw_pusher* pusher);
TICKWALK_API void tw_pusher_stats(const tw_pusher* pusher,
                                  tw_push_stats* stats);
TICKWALK_API tw_status tw_pusher_status(const tw_pusher* pusher);

typedef struct tw_flight_recorder tw_flight_recorder;
TICKWALK_API tw_flight_recorder* tw_flight_recorder_create(
    int64_t window_ns, const tw_profiler_options* options);
TICKWALK_API void tw_flight_recorder_destroy(tw_flight_recorder* recorder);
TICKWALK_API tw_status tw_flight_recorder_start(tw_flight_recorder* recorder);
TICKWALK_API tw_profile* tw_flight_recorder_take(tw_flight_recorder* recorder);
TICKWALK_API void tw_flight_recorder_stop(tw_flight_recorder* recorder);

/* Scopes. Declare a tw_scope as a local, enter it once, and leave it in nesting
 * order. Thread-safe, not signal-safe. */
typedef struct tw_scope {
  uint64_t opaque[32];
} tw_scope;

TICKWALK_API void tw_enter_state(tw_scope* scope, int state);
TICKWALK_API void tw_enter_guest(tw_scope* scope);
/* The last three are null for a call from an interpreter. */
TICKWALK_API void tw_enter_exit(tw_scope* scope, const void* function,
                                void* const* return_slot, const void* sp,
                                const void* fp);
TICKWALK_API void tw_enter_callback(tw_scope* scope, const void* callback);
TICKWALK_API void tw_enter_interpreted_frame(tw_scope* scope,
                                             const void* bytecode);
TICKWALK_API void tw_set_bytecode_offset(tw_scope* interpreted_frame,
                                         size_t offset);
TICKWALK_API void tw_enter_interpreter(tw_scope* scope,
                                       int (*next)(uintptr_t* cursor,
                                                   const void** bytecode,
                                                   void* data),
                                       void* data);
TICKWALK_API void tw_enter_simulator(tw_scope* scope,
                                     int (*get_state)(tw_registers* registers,
                                                      const void** stack_begin,
                                                      const void** stack_end,
                                                      void* data),
                                     void* data);
TICKWALK_API void tw_enter_label(tw_scope* scope, const char* key,
                                 const char* value);
typedef struct tw_labels {
  uint64_t opaque[40];
} tw_labels;
TICKWALK_API void tw_capture_labels(tw_labels* labels);
/* `labels` must stay as it is until the scope is left. */
TICKWALK_API void tw_enter_labels(tw_scope* scope, const tw_labels* labels);
/* ScopedSpan. A trace id may be null. */
TICKWALK_API void tw_enter_span(tw_scope* scope, const char* name,
                                const char* trace_id);
/* Span. Its bytes may be moved. End each one that was begun. */
typedef struct tw_span {
  uint64_t opaque[48];
} tw_span;
TICKWALK_API void tw_span_begin(tw_span* span, const char* name,
                                const char* trace_id);
TICKWALK_API void tw_span_end(tw_span* span);
TICKWALK_API void tw_enter_work_on_span(tw_scope* scope, const tw_span* span);
TICKWALK_API void tw_end_inner_scopes(tw_scope* scope);
TICKWALK_API void tw_leave(tw_scope* scope);

/* Runtime instances, and the resolver. Signal-safe but for create and destroy.
 */
TICKWALK_API tw_runtime* tw_runtime_create(void);
TICKWALK_API void tw_runtime_destroy(tw_runtime* runtime);
TICKWALK_API void tw_runtime_acquire(tw_runtime* runtime);
TICKWALK_API void tw_runtime_release(tw_runtime* runtime);
TICKWALK_API void tw_set_return_address_resolver(
    void** (*resolver)(void** slot));
TICKWALK_API void** tw_resolve_return_address_slot(void** slot);

/* Generated code. Thread-safe, not signal-safe. */
enum { TW_CODE_FUNCTION, TW_CODE_STUB, TW_CODE_BYTECODE };
typedef struct tw_inlined_function {
  const char* name;
  const char* file;
  uint32_t call_line;
  int caller;
} tw_inlined_function;
typedef struct tw_code {
  size_t struct_size;
  const void* start;
  size_t size;
  const char* name;
  const char* file;
  const uint32_t* line_offsets; /* These two have `line_count` entries. */
  const uint32_t* lines;
  size_t line_count;
  const uint8_t* eh_frame;
  size_t eh_frame_size;
  int kind;
  int reserved;
  const tw_inlined_function* inlined;
  size_t inlined_count;
  const int* line_inlined; /* For each line, an index in `inlined` or -1. */
} tw_code;

/* EhFrameBuilder. Calls `write` once, with the records that the steps make. */
enum { TW_REGISTER_SP, TW_REGISTER_FP, TW_REGISTER_LINK };
enum { TW_STEP_SET_CFA, TW_STEP_SAVED, TW_STEP_RESTORED };
typedef struct tw_frame_step {
  int step;
  int reg;
  size_t offset;
  size_t distance;
} tw_frame_step;
TICKWALK_API tw_status tw_build_eh_frame(
    const tw_frame_step* steps, size_t count, size_t code_size,
    void (*write)(const uint8_t* bytes, size_t size, void* data), void* data);

TICKWALK_API tw_status tw_code_created(const tw_code* code);
TICKWALK_API tw_status tw_code_moved(const void* old_start,
                                     const void* new_start);
TICKWALK_API tw_status tw_code_deleted(const void* start);
TICKWALK_API tw_status tw_start_perf_map(void);
TICKWALK_API tw_status tw_start_jit_dump(const char* folder);
TICKWALK_API tw_status tw_stop_perf_files(void);

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */
#ifdef __cplusplus
}
#endif

#endif  // TICKWALK_TICKWALK_C_H_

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
enum { TW_UNWINDER_AUTO, TW_UNWINDER_FRAME_POINTER };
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
} tw_profiler_options;

TICKWALK_API tw_profiler* tw_profiler_create(
    const tw_profiler_options* options);
TICKWALK_API void tw_profiler_destroy(tw_profiler* profiler);
TICKWALK_API tw_status tw_profiler_start(tw_profiler* profiler);
TICKWALK_API tw_profile* tw_profiler_flush(tw_profiler* profiler);
TICKWALK_API tw_profile* tw_profiler_stop(tw_profiler* profiler);
TICKWALK_API void tw_profile_destroy(tw_profile* profile);
TICKWALK_API tw_status tw_profile_save(const tw_profile* profile,
                                       const char* utf8_path);
/* Calls `write` once, with all of the bytes. */
TICKWALK_API tw_status tw_profile_serialize(
    const tw_profile* profile, int format,
    void (*write)(const char* bytes, size_t size, void* data), void* data);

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
} tw_code;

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

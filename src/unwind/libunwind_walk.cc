#include "unwind/libunwind_walk.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include <atomic>
#include <cerrno>
#include <memory>

#include "base/address.h"
#include "base/compiler.h"
#include "platform/dynamic_library.h"

// The header's names are macros for the CPU's own.
#define TICKWALK_FIND(library, name)   \
  reinterpret_cast<decltype(&(name))>( \
      FindLibrarySymbol(library, TICKWALK_QUOTE(name)))

namespace tickwalk::internal {
namespace {

struct Functions {
  decltype(&unw_init_local2) init;
  decltype(&unw_step) step;
  decltype(&unw_get_reg) get_register;
  decltype(&unw_is_signal_frame) was_interrupted;
  decltype(&unw_backtrace) backtrace;
};

constinit std::atomic<const Functions*> loaded{nullptr};

}  // namespace

Status LoadLibunwind() {
  if (loaded.load(std::memory_order_acquire) != nullptr) return {};
  void* library = nullptr;
  if (Status status = LoadPrivateLibrary("libunwind.so.8", &library);
      !status.ok())
    return status;
  auto functions = std::make_unique<Functions>(Functions{
      TICKWALK_FIND(library, unw_init_local2), TICKWALK_FIND(library, unw_step),
      TICKWALK_FIND(library, unw_get_reg),
      TICKWALK_FIND(library, unw_is_signal_frame),
      TICKWALK_FIND(library, unw_backtrace)});
  if (functions->init == nullptr)
    return {StatusCode::kUnsupported, "libunwind is older than version 1.3"};
  const Functions* none = nullptr;
  if (loaded.compare_exchange_strong(none, functions.get()))
    static_cast<void>(functions.release());
  return {};
}

void WarmUpLibunwind() noexcept {
  void* frames[4];
  if (const Functions* functions = loaded.load(std::memory_order_acquire))
    functions->backtrace(frames, 4);
}

void WalkWithLibunwind(const void* context, void** frames, FrameKind* kinds,
                       size_t limit, SampleInfo* info) noexcept {
  const Functions* functions = loaded.load(std::memory_order_acquire);
  if (functions == nullptr || context == nullptr) return;
  const int saved_errno = errno;
  unw_cursor_t cursor;
  auto* native = static_cast<unw_context_t*>(const_cast<void*>(context));
  int result = functions->init(&cursor, native, UNW_INIT_SIGNAL_FRAME) == 0
                   ? functions->step(&cursor)
                   : -1;
  for (size_t& count = info->frames_count; result > 0 && count < limit;
       result = functions->step(&cursor)) {
    unw_word_t pc = 0;
    functions->get_register(&cursor, UNW_REG_IP, &pc);
    if (kinds != nullptr) {
      kinds[count] = FrameKind::kNative;
      if (functions->was_interrupted(&cursor) > 0)
        kinds[count - 1] = FrameKind::kSignal;
    }
    frames[count++] = ToPointer(pc);
  }
  // libunwind does not say whether it had to guess.
  info->end = result > 0    ? WalkEnd::kFrameLimit
              : result == 0 ? WalkEnd::kGuessed
                            : WalkEnd::kNoRule;
  errno = saved_errno;
}

}  // namespace tickwalk::internal

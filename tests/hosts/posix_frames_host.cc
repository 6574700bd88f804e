// Walks from a handler through both kinds of signal frame, and through a
// library loaded later. It needs only tickwalk::core.
//
// Usage: posix_frames_host [LIBRARY]
#include <dlfcn.h>
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <vector>

namespace {

tickwalk::TickSample tick;
void* expected[8];  // Return addresses, outermost first.
size_t expected_count;

[[gnu::noinline]] void Raise(int signal) {
  expected[expected_count++] = __builtin_return_address(0);
  raise(signal);
  asm volatile("");
}

void Handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

void Nest(void* return_address) {
  expected[expected_count++] = return_address;
  Raise(SIGUSR1);
  asm volatile("");
}

bool HoldsExpected() {
  void** position = tick.frames;
  void** end = tick.frames + tick.frames_count;
  for (size_t i = expected_count; i-- > 0 && position != end;) {
    const auto even = [](void* address) {
      return reinterpret_cast<uintptr_t>(address) & ~uintptr_t{1};
    };
    position = std::find_if(position, end, [&](void* frame) {
      return even(frame) == even(expected[i]);
    });
  }
  return position != end;
}

}  // namespace

int main(int argc, char** argv) {
  Handle(
      SIGUSR1, [](int, siginfo_t*, void*) { Raise(SIGUSR2), raise(0); },
      SA_SIGINFO);
  Handle(
      SIGUSR2, [](int, siginfo_t*, void*) { Raise(SIGPROF), raise(0); }, 0);
  Handle(
      SIGPROF,
      [](int, siginfo_t*, void* context) {
        tick.Init(tickwalk::RegisterStateFromContext(context));
      },
      SA_SIGINFO);
  if (argc > 1) {
    void* library = dlopen(argv[1], RTLD_NOW);
    if (library == nullptr) return 2;
    tickwalk::RefreshModules();
    reinterpret_cast<int (*)(void (*)(void*))>(dlsym(library, "CallBack"))(
        Nest);
  } else {
    Nest(__builtin_return_address(0));
  }
  const auto signal_frames =
      std::count(tick.frame_kinds, tick.frame_kinds + tick.frames_count,
                 tickwalk::FrameKind::kSignal);
  std::printf("%zu frames, %d signal frames, %zu libraries, end %d\n",
              tick.frames_count, static_cast<int>(signal_frames),
              tick.libraries.count, static_cast<int>(tick.end));
  const bool is_whole = HoldsExpected() && signal_frames == 2 &&
                        tick.end <= tickwalk::WalkEnd::kGuessed;
  return is_whole && tick.libraries.count == (argc > 1 ? 1U : 0U) ? 0 : 1;
}

// A program of its own, since it replaces the allocator and the locks.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <link.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "support/helpers.h"
#include "support/profiles.h"
#include "support/workloads.h"
#include "unwind/rule_cache.h"

namespace {

std::atomic<bool> is_watching{false};
std::atomic<int> unsafe_calls{0};
constinit thread_local int allocations = 0;

// A tick's handler is the only code here that runs with SIGPROF blocked and
// SIGSEGV not: tickwalk's own threads block both.
void NoteCall() {
  if (!is_watching) return;
  uint64_t mask = 0;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &mask, sizeof mask);
  if ((mask >> (SIGPROF - 1) & 1) != 0 && (mask >> (SIGSEGV - 1) & 1) == 0)
    ++unsafe_calls;
}

template <typename Function>
Function* Next(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN: these are the C library's names.
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void __libc_free(void*);

void* malloc(size_t size) {
  return NoteCall(), ++allocations, __libc_malloc(size);
}
void* calloc(size_t count, size_t size) {
  return NoteCall(), ++allocations, __libc_calloc(count, size);
}
void* realloc(void* block, size_t size) {
  return NoteCall(), __libc_realloc(block, size);
}
void free(void* block) { NoteCall(), __libc_free(block); }
int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static constinit decltype(&pthread_mutex_lock) next = nullptr;
  if (next == nullptr) next = Next(pthread_mutex_lock, "pthread_mutex_lock");
  return NoteCall(), next(mutex);
}
int dl_iterate_phdr(int (*callback)(dl_phdr_info*, size_t, void*), void* data) {
  return NoteCall(), Next(dl_iterate_phdr, "dl_iterate_phdr")(callback, data);
}
}
// NOLINTEND

namespace tickwalk::test {
namespace {

int UnsafeCallsDuring(const std::function<void()>& body) {
  unsafe_calls = 0;
  is_watching = true;
  body();
  is_watching = false;
  return unsafe_calls;
}

void DoVariedWork() {
  RunSqlite(200);
  RunLua();
  void* library = dlopen(FIXTURES "/libplugin_small.so", RTLD_LAZY);
  reinterpret_cast<int (*)(void (*)())>(dlsym(library, "CallBack"))([] {
    InSignalHandler([](const RegisterState&) { RunStandardLibraries(); });
  });
  dlclose(library);
  try {
    throw std::runtime_error("expected");
  } catch (const std::runtime_error&) {
    internal::rule_cache.Clear();
  }
}

TEST(SignalSafety, TheWatchSeesAHandlerThatAllocatesOrLocks) {
  static std::mutex mutex;
  const Sampler::Callback bad_callbacks[] = {
      [](const RegisterState&) {
        void* volatile block = malloc(1);
        free(block);
      },
      [](const RegisterState&) { const std::lock_guard lock(mutex); }};
  for (const Sampler::Callback& callback : bad_callbacks) {
    Sampler sampler(callback, {.interval = 20ms});
    EXPECT_GT(UnsafeCallsDuring([&] {
                ASSERT_OK(sampler.Start());
                while (sampler.samples_taken() == 0) KeepFrame();
                sampler.Stop();
              }),
              0);
  }
}

TEST(SignalSafety, TheHandlerNeitherAllocatesNorLocks) {
  static TickSample tick;
  Profiler profiler({.rate_hz = 5000});
  Sampler sampler([](const RegisterState& registers) { tick.Init(registers); },
                  {.interval = 200us});
  EXPECT_EQ(UnsafeCallsDuring([&] {
              ASSERT_OK(profiler.Start());
              ASSERT_OK(sampler.Start());
              std::thread unregistered([] { RunSqlite(30'000); });
              while (sampler.samples_taken() < 1500) DoVariedWork();
              const EntryScope entry;
              const InterpretedFrameScope frame(&tick);
              const ScopedLabel label("key", "value");
              while (sampler.samples_taken() < 3000) DoVariedWork();
              unregistered.join();
              sampler.Stop();
            }),
            0);
  EXPECT_GT(profiler.Stop().stats().samples, 100U);
}

TEST(SignalSafety, LibunwindIsWarmOnARegisteredThread) {
  ASSERT_OK(PrepareUnwinder(Unwinder::kLibunwind));
  std::thread([] {
    RegisterThread();
    InSignalHandler([](const RegisterState& registers) {
      void* frames[64];
      SampleInfo info;
      const int before = allocations;
      GetStackSample(registers, frames, 64, &info,
                     {.unwinder = Unwinder::kLibunwind});
      EXPECT_EQ(allocations, before);
      EXPECT_GT(info.frames_count, 3U);
    });
  }).join();
}

[[gnu::noinline]] void WalkUnderStrictSeccomp(const RegisterState& registers) {
  void* frames[64];
  SampleInfo info;
  GetStackSample(registers, frames, 64, &info);
  // From here any call but read, write and exit kills the process.
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) syscall(SYS_exit, 2);
  GetStackSample(registers, frames, 64, &info);
  const bool warm_is_whole = info.end == WalkEnd::kComplete;
  internal::rule_cache.Clear();
  GetStackSample(registers, frames, 64, &info);
  syscall(SYS_exit, warm_is_whole && info.end == WalkEnd::kComplete ? 0 : 1);
}

TEST(SignalSafety, AWalkOnARegisteredThreadMakesNoSystemCall) {
  const auto walk_in_child = [](bool registered, int flags) {
    // On a new thread, which no earlier test has registered.
    int status = -1;
    std::thread([&] {
      if (registered) RegisterThread();
      status = InChild([flags] {
        std::vector<char> memory(1 << 16);
        const stack_t alternate = {memory.data(), 0, memory.size()};
        sigaltstack(&alternate, nullptr);
        InSignalHandler(WalkUnderStrictSeccomp, flags);
        return false;
      });
    }).join();
    return status;
  };
  const int unregistered = walk_in_child(false, 0);
  if (WIFEXITED(unregistered) && WEXITSTATUS(unregistered) == 2)
    GTEST_SKIP() << "this sandbox refuses strict seccomp";
  EXPECT_EQ(unregistered, SIGKILL) << "the check must be able to fail";
  EXPECT_EQ(walk_in_child(true, 0), 0);
  EXPECT_EQ(walk_in_child(true, SA_ONSTACK), 0);
}

// How deep into a painted alternate stack the ticks of `body` reach.
size_t StackUsedBy(const std::function<void()>& body) {
  constexpr char kPaint = 0x5a;
  std::vector<char> memory(1 << 16, kPaint);
  const stack_t alternate = {memory.data(), 0, memory.size()};
  stack_t before = {};
  sigaltstack(&alternate, &before);
  body();
  sigaltstack(&before, nullptr);
  return static_cast<size_t>(memory.end() -
                             std::find_if(memory.begin(), memory.end(),
                                          [](char c) { return c != kPaint; }));
}

size_t KernelFrameSize() {
  return StackUsedBy([] {
    struct sigaction action = {};
    action.sa_handler = [](int) {};
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR2, &action, nullptr);
    raise(SIGUSR2);
  });
}

TEST(SignalSafety, TheHandlerUsesAtMost4KiBOfStack) {
#ifndef __OPTIMIZE__
  GTEST_SKIP() << "the bound is for optimised builds";
#endif
  const size_t kernel_frame = KernelFrameSize();
  const size_t used = StackUsedBy([] {
    Profiler profiler({.rate_hz = 10'000});
    ASSERT_OK(profiler.Start());
    void* tableless = dlopen(FIXTURES "/libplugin_tableless.so", RTLD_NOW);
    const auto call_back =
        reinterpret_cast<int (*)(void (*)())>(dlsym(tableless, "CallBack"));
    for (const auto start = OwnCpuTime(); OwnCpuTime() - start < 700ms;) {
      call_back(DoVariedWork);
      const EntryScope entry;  // A walk with a runtime takes more.
      const ScopedLabel label("key", "value");
      call_back(DoVariedWork);
    }
  });
  std::cout << "tickwalk's frames took " << used - kernel_frame << " bytes\n";
  EXPECT_GT(used, kernel_frame + 1000);
  EXPECT_LE(used, kernel_frame + 4096);
}

TEST(SignalSafety, WithAGuestTheHandlerUsesAtMost8KiB) {
  void* lua = dlopen("liblua5.4.so.0", RTLD_NOW);
  const auto call = [lua](const char* name, auto... arguments) {
    return reinterpret_cast<void* (*)(decltype(arguments)...)>(
        dlsym(lua, name))(arguments...);
  };
  const size_t used = StackUsedBy([&] {
    Profiler profiler({.rate_hz = 10'000, .symbolize = false});
    ASSERT_OK(profiler.Start());
    void* state = call("luaL_newstate");
    call("luaL_loadstring", state,
         "local function step(i) return {i} end for i = 1, 3e6 do step(i) end");
    call("lua_callk", state, 0, 0, 0L, nullptr);
    EXPECT_THAT(Serialized(profiler.Stop(), Format::kFolded),
                testing::HasSubstr("step:1"));
  });
  EXPECT_LE(used, KernelFrameSize() + 8192);
}

}  // namespace
}  // namespace tickwalk::test

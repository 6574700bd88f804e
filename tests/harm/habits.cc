// Programs that use, limit or forbid something that tickwalk uses too.
// `habits HABIT [ARGS]` exits with 0 if all went as it does without a profiler.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <seccomp.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "support/cpu_time.h"

namespace {

using namespace std::chrono_literals;
using namespace tickwalk::test;
char** arguments;  // Those after the habit.

[[gnu::noinline]] void Burn(std::chrono::nanoseconds time) {
  RepeatFor(time, [] { Compute(); });
  asm volatile("");
}

bool Burns() {
  Burn(std::chrono::milliseconds(std::atoi(arguments[0])));
  return true;
}

// Works in a thread, a late library and a wait, so that every part of a
// profiler gets its turn.
bool DoesAll() {
  std::thread worker(Burn, 40ms);
  void* zlib = dlopen("libz.so.1", RTLD_NOW);
  const auto checksum = reinterpret_cast<long (*)(long, const void*, unsigned)>(
      dlsym(zlib, "crc32"));
  static char bytes[1 << 16];
  RepeatFor(40ms, [checksum] { checksum(0, bytes, sizeof bytes); });
  worker.join();
  return poll(nullptr, 0, 30) == 0;
}

// Any signal that comes during one of these calls makes it fail.
bool Polls() {
  bool has_failed = false;
  RepeatFor(100ms, [&has_failed] { has_failed |= poll(nullptr, 0, 0) != 0; });
  Burn(100ms);
  return !has_failed;
}

// Each call returns at once, so ticks and cancellations fall all around it.
bool Cancels() {
  static const int zeros = open("/dev/zero", O_RDWR);
  static char bytes[1 << 16];
  static const timespec no_time = {};
  static sem_t empty;
  sem_init(&empty, 0, 0);
  using Call = void (*)();
  static const Call calls[] = {
      [] { bytes[0] = static_cast<char>(read(zeros, bytes, sizeof bytes)); },
      [] { bytes[0] = static_cast<char>(write(zeros, bytes, sizeof bytes)); },
      [] { close(open("/dev/null", O_RDONLY | O_CREAT | O_EXCL, 0)); },
      [] { poll(nullptr, 0, 0); }, [] { nanosleep(&no_time, nullptr); },
      [] { waitpid(-1, nullptr, WNOHANG); },
      [] { sem_timedwait(&empty, &no_time); },
      [] {
        const sigset_t none = {};
        sigtimedwait(&none, nullptr, &no_time);
      },
      // NOLINTNEXTLINE(cert-pos47-c, concurrency-*, bugprone-*)
      [] { pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr); }};
  const auto repeat = [](void* call) -> void* {
    for (;;) (*static_cast<const Call*>(call))();
  };
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed)
  // They live long enough for a Profiler to find them.
  constexpr size_t kTogether = 4;
  pthread_t threads[kTogether] = {};
  for (size_t i = 0; i < 500 + kTogether; ++i) {
    pthread_t& thread = threads[i % kTogether];
    void* result = PTHREAD_CANCELED;
    if (i >= kTogether) {
      pthread_cancel(thread);
      pthread_join(thread, &result);
    }
    if (result != PTHREAD_CANCELED) return false;
    if (i < 500)
      pthread_create(&thread, nullptr, repeat,
                     const_cast<Call*>(&calls[i % std::size(calls)]));
    usleep(static_cast<useconds_t>(random() % 8000));
  }
  return true;
}

// A request that is pending must not take effect where it would not have.
bool ExitsWhileCancelled() {
  pthread_cancel(pthread_self());
  std::thread([] {
    pthread_cancel(pthread_self());
    Burn(20ms);
  }).detach();
  Burn(100ms);
  std::exit(0);
}

// Another thread sends signals whose handler jumps out, wherever it lands.
bool Jumps() {
  static sigjmp_buf target;
  static std::atomic<int> jumps{0};
  constexpr int kSignals[] = {SIGUSR1, SIGSEGV, SIGBUS, SIGFPE,
                              SIGILL,  SIGTRAP, SIGABRT};
  struct sigaction action = {};
  sigfillset(&action.sa_mask);
  action.sa_handler = [](int) { siglongjmp(target, 1); };
  for (const int signal : kSignals) sigaction(signal, &action, nullptr);
  static std::atomic<bool> is_done{false};
  std::thread worker([] {
    sigsetjmp(target, 1);
    ++jumps;
    while (!is_done) Compute();
  });
  for (const auto end = std::chrono::steady_clock::now() + 1500ms;
       std::chrono::steady_clock::now() < end;) {
    const int before = jumps;
    if (before != 0)
      pthread_kill(worker.native_handle(),
                   kSignals[static_cast<size_t>(before) % std::size(kSignals)]);
    while (jumps == before) sched_yield();
  }
  is_done = true;
  worker.join();
  return true;
}

std::vector<sock_filter> AllowList(std::initializer_list<const char*> calls) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
  for (const char* call : calls)
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(call),
                     0);
  const int file = memfd_create("filter", 0);
  seccomp_export_bpf(filter, file);
  std::vector<sock_filter> code(static_cast<size_t>(lseek(file, 0, SEEK_END)) /
                                sizeof(sock_filter));
  if (pread(file, code.data(), code.size() * sizeof(sock_filter), 0) < 0)
    code.clear();
  return code;
}

// Without reading a clock.
[[gnu::noinline]] void BurnInSandbox() {
  for (int i = 0; i < 60'000; ++i) Compute();
  asm volatile("");
}

// `unseen` goes past the C library's prctl. It allows what a tick needs, where
// the other ways allow nothing but to exit.
bool SandboxesItself() {
  const std::string way = arguments[0];
  std::vector<sock_filter> code =
      way == "unseen"
          ? AllowList({"exit_group", "rt_sigreturn", "rt_sigprocmask", "gettid",
                       "getpid", "clock_gettime"})
          : AllowList({"exit_group"});
  const sock_fprog program = {static_cast<uint16_t>(code.size()), code.data()};
  Burn(50ms);
  if (way == "strict") {
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) return false;
    BurnInSandbox();
    syscall(SYS_exit, 0);
  }
  way == "unseen" ? syscall(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
                  : prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if ((way == "prctl"
           ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)
           : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program)) != 0)
    return false;
  BurnInSandbox();
  if (arguments[1] != nullptr) _exit(0);
  std::exit(0);
}

bool ForbidsTheClock() {
  prctl(PR_SET_TSC, PR_TSC_SIGSEGV);  // Not every CPU can.
  BurnInSandbox();
  return true;
}

long StatusNumber(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != key;) continue;
  long number = -1;
  status >> number;
  return number;
}

// Prints how many KiB are locked, with some threads running.
bool LocksMemory() {
  if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) return false;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 32 << 10);
  for (int i = 0; i < 8; ++i) {
    pthread_t thread = {};
    if (pthread_create(
            &thread, &small, [](void*) -> void* { return pause(), nullptr; },
            nullptr) != 0)
      return false;
  }
  Burn(200ms);
  return std::printf("%ld\n", StatusNumber("VmLck:")) > 0;
}

// Prints how many mappings it has with that many threads.
bool StartsThreads() {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 32 << 10);
  static std::atomic<int> started{0};
  const int count = std::atoi(arguments[0]);
  for (int i = 0; i < count; ++i) {
    pthread_t thread = {};
    if (pthread_create(
            &thread, &small,
            [](void*) -> void* { return ++started, pause(), nullptr; },
            nullptr) != 0)
      return false;
  }
  while (started < count) usleep(1000);
  std::ifstream maps("/proc/self/maps");
  return std::printf("%td\n", std::count(std::istreambuf_iterator<char>(maps),
                                         {}, '\n')) > 0;
}

// Makes that many timers, which takes most of its limit.
bool MakesTimers() {
  Burn(200ms);
  for (int i = std::atoi(arguments[0]); i > 0; --i) {
    timer_t timer = {};
    if (timer_create(CLOCK_MONOTONIC, nullptr, &timer) != 0) return false;
  }
  return true;
}

// Takes that many MiB, which is most of its limit.
bool Allocates() {
  Burn(200ms);
  return mmap(nullptr, static_cast<size_t>(std::atoi(arguments[0])) << 20,
              PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
              0) != MAP_FAILED;
}

// It was started with all signals blocked, and nobody sends it any.
bool CollectsSignals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const int file = signalfd(-1, &all, SFD_NONBLOCK);
  const timespec limit = {0, 20'000'000};
  std::atomic<bool> has_got_one{false};
  std::thread waiter([&] {
    for (int i = 0; i < 8; ++i) {
      if (sigtimedwait(&all, nullptr, &limit) > 0) has_got_one = true;
      Burn(10ms);
    }
  });
  Burn(100ms);
  waiter.join();
  signalfd_siginfo signal = {};
  return !has_got_one && read(file, &signal, sizeof signal) < 0;
}

// Writes a title over its arguments, as servers' workers do.
bool SetsTitle() {
  Burn(50ms);
  char* const start = arguments[-2];
  const auto room =
      static_cast<size_t>(arguments[0] + std::strlen(arguments[0]) - start);
  std::memset(start, 0, room);
  std::snprintf(start, room, "worker: key-in-title");
  Burn(600ms);
  return true;
}

// Loads a copy of a library that has no name by the time that it runs.
bool LoadsAndDeletes() {
  const std::string way = arguments[1];
  const int file = way == "unlink" ? open("copy.so", O_CREAT | O_WRONLY, 0700)
                                   : memfd_create("copy", 0);
  sendfile(file, open(arguments[0], O_RDONLY), nullptr, 1 << 24);
  const std::string path =
      way == "unlink" ? "./copy.so" : "/proc/self/fd/" + std::to_string(file);
  void* library = dlopen(path.c_str(), RTLD_NOW);
  unlink("copy.so");
  if (way != "open-memfd") close(file);
  return library != nullptr &&
         reinterpret_cast<int (*)()>(dlsym(library, "Run"))() == 0;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  static const auto& habits = *new std::map<std::string, bool (*)()>{
      {"allocates", Allocates},
      {"burns", Burns},
      {"cancels", Cancels},
      {"collects_signals", CollectsSignals},
      {"does_all", DoesAll},
      {"exits_while_cancelled", ExitsWhileCancelled},
      {"forbids_the_clock", ForbidsTheClock},
      {"jumps", Jumps},
      {"loads_and_deletes", LoadsAndDeletes},
      {"locks_memory", LocksMemory},
      {"makes_timers", MakesTimers},
      {"polls", Polls},
      {"sandboxes_itself", SandboxesItself},
      {"sets_title", SetsTitle},
      {"starts_threads", StartsThreads}};
  arguments = argv + 2;
  return habits.at(argv[1])() ? 0 : 1;
}

// Programs with habits that profilers trip over. `guest HABIT` exits with 0 if
// it noticed nothing amiss.
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <thread>

#include "support/cpu_time.h"
#include "support/descriptors.h"

namespace {

using namespace std::chrono_literals;
using namespace tickwalk::test;
using std::chrono::nanoseconds;
char** arguments;  // Those after the habit.

template <int kId = 0>
[[gnu::noinline]] void Burn(nanoseconds time) {
  RepeatFor(time, [] { Compute(); });
  asm volatile("" ::"r"(kId));  // Keeps the instances from being merged.
}

sigset_t AllSignals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

bool ChildSucceeds(pid_t child) {
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

// Ends with the signal given, or by _exit if that is 0.
bool Ends() {
  Burn(400ms);
  raise(std::atoi(arguments[0]));
  _exit(7);
}

bool AwaitsCtrlC() {
  Burn(400ms);
  std::ofstream("ready").close();
  std::this_thread::sleep_for(30s);
  return false;
}

bool Forks() {
  const pid_t child = fork();
  if (child == 0) {
    Burn<1>(200ms);
    execl("/proc/self/exe", "guest", "burns", "200", nullptr);
    _exit(1);
  }
  thrd_t thread;
  thrd_create(
      &thread, [](void*) { return Burn<2>(200ms), 0; }, nullptr);
  return thrd_join(thread, nullptr) == thrd_success && ChildSucceeds(child);
}

bool Polls() {
  int interrupted = 0;
  for (int i = 0; i < 10'000; ++i) {
    Burn(100us);
    const timespec moment = {0, 20'000};
    interrupted += ppoll(nullptr, 0, &moment, nullptr) != 0 ? 1 : 0;
  }
  std::printf("%d calls were interrupted\n", interrupted);
  return interrupted == 0;
}

// Each child has a tick pending, and starts a program without the agent.
bool Execs() {
  for (int i = 0; i < 30; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      Burn(i * 2ms);
      const sigset_t all = AllSignals();
      syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, nullptr, 8);
      Burn(5ms);
      char* const no_variables[] = {nullptr};
      execle("/proc/self/exe", "guest", "unblocks", nullptr, no_variables);
      _exit(1);
    }
    if (!ChildSucceeds(child)) return false;
  }
  return true;
}

bool Unblocks() {
  const sigset_t all = AllSignals();
  sigprocmask(SIG_UNBLOCK, &all, nullptr);
  Burn(5ms);
  return true;
}

// Prints its CPU time while the threads idle, over that of the thread at work.
bool Idles() {
  const auto before = CountDescriptors();
  for (int i = std::atoi(arguments[0]); i > 0; --i) std::thread(pause).detach();
  Burn(300ms);
  const nanoseconds start = OwnCpuTime(CLOCK_PROCESS_CPUTIME_ID);
  Burn(1s);
  std::printf("%.4f\n", std::chrono::duration<double>(
                            OwnCpuTime(CLOCK_PROCESS_CPUTIME_ID) - start)
                            .count());
  return CountDescriptors() == before;
}

bool ClosesAndResetsAll() {
  for (int file = 0; file < 1024; ++file) close(file);
  for (int number = 1; number < 32; ++number) signal(number, SIG_DFL);
  Burn(300ms);
  return true;
}

bool BlocksAll() {
  const sigset_t all = AllSignals();
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  std::thread([] { Burn(150ms); }).join();
  Burn(150ms);
  const timespec no_wait = {};
  return sigtimedwait(&all, nullptr, &no_wait) < 0;
}

bool BlocksAllPastTheLibrary() {
  const sigset_t all = AllSignals();
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, nullptr, 8);
  Burn(300ms);
  return Unblocks();
}

bool UsesTheSignals() {
  static std::atomic<int> counts[NSIG];
  const auto count = [](int number) { ++counts[number]; };
  if (signal(SIGPROF, count) != SIG_DFL || signal(SIGURG, count) != SIG_DFL)
    return false;
  const itimerval period = {{0, 20'000}, {0, 20'000}};
  setitimer(ITIMER_PROF, &period, nullptr);
  Burn(300ms);
  raise(SIGURG);
  std::printf("%d SIGPROF, %d SIGURG\n", counts[SIGPROF].load(),
              counts[SIGURG].load());
  return counts[SIGPROF] > 3 && counts[SIGPROF] < 40 && counts[SIGURG] == 1;
}

// Each is deleted too, and the second takes the first one's address.
bool UnloadsLibraries() {
  for (int i = 0; i < 2; ++i) {
    void* library = dlopen(arguments[i], RTLD_NOW);
    reinterpret_cast<int (*)(void (*)())>(dlsym(library, "CallBack"))(
        [] { Burn(200ms); });
    dlclose(library);
    unlink(arguments[i]);
  }
  _exit(0);
}

// Makes code that calls its argument.
void* Generate() {
  // push rbp; mov rbp, rsp; call rdi; pop rbp; ret
  constexpr unsigned char kCode[] = {0x55, 0x48, 0x89, 0xe5,
                                     0xff, 0xd7, 0x5d, 0xc3};
  void* code = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(code, kCode, sizeof kCode);
  return code;
}

void BurnThrough(void* code) {
  reinterpret_cast<void (*)(void (*)())>(code)([] { Burn(200ms); });
}

std::ofstream RewritePerfMap() {
  return std::ofstream("/tmp/perf-" + std::to_string(getpid()) + ".map");
}

// Writes its whole map anew each time, as HotSpot does: longer, as long,
// shorter.
bool RewritesItsMap() {
  for (const char* name :
       {"first", "a_longer_second", "an_equal_number", "last"}) {
    void* code = Generate();
    RewritePerfMap() << code << " 8 " << name << '\n';
    BurnThrough(code);
  }
  std::printf("%d\n", getpid());
  return true;
}

// Runs code that it names only as it ends, as Java's agents do.
bool GeneratesCode() {
  void* code = Generate();
  BurnThrough(code);
  RewritePerfMap() << "nonsense\r\n" << code << " 8 late name";
  std::printf("%d\n", getpid());
  return true;
}

bool Daemonises() {
  if (daemon(/*nochdir=*/1, /*noclose=*/0) != 0) return false;
  Burn(500ms);
  std::ofstream("done").close();
  return true;
}

bool CountsInterrupts() {
  static std::atomic<int> count{0};
  signal(SIGINT, [](int) { ++count; });
  std::ofstream("ready") << getpgrp() << ' ' << getppid() << '\n';
  for (const auto end = std::chrono::steady_clock::now() + 30s;
       count == 0 && std::chrono::steady_clock::now() < end;)
    continue;
  std::this_thread::sleep_for(300ms);
  std::printf("%d\n", count.load());
  return true;
}

bool NamesItsThreads() {
  std::jthread threads[8];
  for (size_t i = 0; i < std::size(threads); ++i) {
    threads[i] = std::jthread([i] {
      Burn(i % 2 * 15ms);
      pthread_setname_np(pthread_self(),
                         ("worker" + std::to_string(i)).c_str());
      Burn((i + 1) % 2 * 15ms);
    });
  }
  return true;
}

bool Sleeps() {
  std::thread waiter([] { std::this_thread::sleep_for(500ms); });
  Burn(100ms);
  waiter.join();
  return true;
}

// Runs a command as a container would: with that system call refused.
template <uint32_t kCall>
bool Refuses() {
  sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kCall, 0, 1),
                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program = {std::size(filter), filter};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 &&
         execvp(arguments[0], arguments) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, bool (*)()> habits = {
      {"burns", [] { return Burn(std::atoi(arguments[0]) * 1ms), true; }},
      {"ends", Ends},
      {"awaits_ctrl_c", AwaitsCtrlC},
      {"forks", Forks},
      {"polls", Polls},
      {"execs", Execs},
      {"unblocks", Unblocks},
      {"idles", Idles},
      {"closes_all", ClosesAndResetsAll},
      {"blocks_all", BlocksAll},
      {"blocks_past_the_library", BlocksAllPastTheLibrary},
      {"uses_the_signals", UsesTheSignals},
      {"unloads", UnloadsLibraries},
      {"generates", GeneratesCode},
      {"rewrites_its_map", RewritesItsMap},
      {"daemonises", Daemonises},
      {"counts_interrupts", CountsInterrupts},
      {"names_its_threads", NamesItsThreads},
      {"sleeps", Sleeps},
      {"refuses_perf", Refuses<SYS_perf_event_open>},
      {"refuses_ptrace", Refuses<SYS_ptrace>}};
  if (argc < 2) return 2;
  arguments = argv + 2;
  return habits.at(argv[1])() ? 0 : 1;
}

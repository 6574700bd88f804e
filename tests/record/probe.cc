// Reports all that a program can learn about its own state, a line for each.
// With a tick source as its argument it runs under a Profiler.
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tickwalk/tickwalk.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "support/cpu_time.h"

namespace {

using namespace std::chrono_literals;
using namespace tickwalk::test;

bool has_profiler = false;
std::atomic<int> handled[NSIG];

void Count(int signal) { ++handled[signal]; }
void Burn() {
  RepeatFor(60ms, [] { Compute(); });
}

template <typename... Parts>
void Report(const char* subject, const Parts&... parts) {
  std::cout << subject << ':';
  ((std::cout << ' ' << parts), ...) << '\n';
}

std::string Members(const sigset_t& set, bool only_sigurg) {
  std::string text;
  for (int signal = 1; signal < NSIG; ++signal) {
    if ((signal == SIGURG) == only_sigurg && sigismember(&set, signal) == 1)
      text += std::to_string(signal) + ',';
  }
  return text;
}

std::string ActionOf(int signal) {
  constexpr int kRestorer = 0x04000000;  // The C library's own business.
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return (action.sa_handler == SIG_DFL   ? "default"
          : action.sa_handler == SIG_IGN ? "ignored"
          : action.sa_handler == Count   ? "own"
                                         : "foreign") +
         (action.sa_handler == SIG_DFL
              ? ""
              : '/' + std::to_string(action.sa_flags & ~kRestorer) + '/' +
                    Members(action.sa_mask, true) +
                    Members(action.sa_mask, false));
}

std::string StatusLine(const std::string& key) {
  std::ifstream status("/proc/thread-self/status");
  std::string line;
  while (std::getline(status, line) && !line.starts_with(key)) continue;
  return line;
}

std::string Listing(const char* folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.insert(entry.path().filename());
  std::string text;
  for (const std::string& name : names) text += name + ',';
  return text;
}

void ReportSignalStack(const char* subject) {
  stack_t stack = {};
  sigaltstack(nullptr, &stack);
  Report(subject, stack.ss_flags, stack.ss_size);
}

void ReportStart() {
  Report("action of SIGURG", ActionOf(SIGURG));
  std::string actions;
  for (int signal = 1; signal < NSIG; ++signal)
    actions += signal != SIGURG ? ActionOf(signal) + ' ' : "";
  Report("other actions", actions, StatusLine("SigIgn"));
  Report("first mask", StatusLine("SigBlk"));
  Report("descriptors", Listing("/proc/self/fd"));
  std::ostringstream limits;
  limits << std::ifstream("/proc/self/limits").rdbuf();
  Report("limits", std::hash<std::string>()(limits.str()));
  Report("threads", StatusLine("Threads"));
  Report("timers", std::ifstream("/proc/self/timers").peek() != EOF);
  Report("children", waitpid(-1, nullptr, WNOHANG | __WALL));
  std::set<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry)
    variables.insert(*entry);
  Report("environment", std::count_if(variables.begin(), variables.end(),
                                      [](const std::string& entry) {
                                        return !entry.starts_with("_=");
                                      }));
  ReportSignalStack("alternate stack");
}

void ReportOwnSignalStack() {
  static char memory[1 << 16];
  stack_t stack = {memory, 0, sizeof memory};
  sigaltstack(&stack, nullptr);
  Burn();
  ReportSignalStack("own alternate stack");
  stack.ss_flags = SS_DISABLE;
  sigaltstack(&stack, nullptr);
  ReportSignalStack("removed alternate stack");
}

void ReportBlocked() {
  if (has_profiler) tickwalk::RegisterThread();
  sigset_t set;
  sigfillset(&set);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  Burn();
  pthread_sigmask(SIG_BLOCK, nullptr, &set);
  Report("SIGURG in a full mask", Members(set, true));
  Report("others in a full mask", Members(set, false));
  sigpending(&set);
  Report("SIGURG pending", Members(set, true));
  Report("others pending", Members(set, false));
}

// Spins with all but the last bytes of a 16 KiB stack in use.
void ReportSmallStack() {
  static std::atomic<bool> is_done{false};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 16 << 10);
  pthread_t thread;
  pthread_create(
      &thread, &attributes,
      [](void*) -> void* {
        if (has_profiler) tickwalk::RegisterThread();
        pthread_attr_t own;
        char* lowest = nullptr;
        size_t size = 0;
        pthread_getattr_np(pthread_self(), &own);
        pthread_attr_getstack(&own, reinterpret_cast<void**>(&lowest), &size);
        const ptrdiff_t usable =
            static_cast<char*>(__builtin_frame_address(0)) - lowest - 256;
        static_cast<volatile char*>(alloca(static_cast<size_t>(usable)))[0] = 0;
        while (!is_done) continue;
        return reinterpret_cast<void*>(usable);
      },
      nullptr);
  std::this_thread::sleep_for(200ms);
  is_done = true;
  void* usable = nullptr;
  pthread_join(thread, &usable);
  Report("usable stack", reinterpret_cast<intptr_t>(usable));
}

void ReportHandlers() {
  for (const int number : {SIGUSR1, SIGPROF, SIGALRM, SIGCHLD})
    signal(number, Count);
  for (const int number : {SIGUSR1, SIGUSR1, SIGPROF, SIGALRM}) raise(number);
  const pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
  Burn();
  Report("calls of handlers", handled[SIGUSR1], handled[SIGPROF],
         handled[SIGALRM], handled[SIGCHLD]);

  signal(SIGURG, Count);
  Report("own action for SIGURG", ActionOf(SIGURG));
  Burn();
  const int ticks = handled[SIGURG].exchange(0);
  Report("calls of a late SIGURG handler", ticks != 0);
  // musl has only the other kind.
  const auto signal_once =
      reinterpret_cast<decltype(&signal)>(dlsym(RTLD_DEFAULT, "sysv_signal"));
  (signal_once != nullptr ? signal_once : signal)(SIGURG, Count);
  for (int i = 0; i < 3; ++i) raise(SIGURG);
  Report("calls of a one-shot handler", handled[SIGURG], ActionOf(SIGURG));
}

}  // namespace

int main(int argc, char** argv) {
  using tickwalk::TickSource;
  const std::map<std::string, TickSource> sources = {
      {"auto", TickSource::kAuto},
      {"timer", TickSource::kTimer},
      {"signal", TickSource::kSignal}};
  std::optional<tickwalk::Profiler> profiler;
  has_profiler = argc > 1;
  if (has_profiler &&
      !profiler
           .emplace(tickwalk::ProfilerOptions{.source = sources.at(argv[1])})
           .Start()
           .ok())
    return 1;
  Burn();
  ReportStart();
  ReportOwnSignalStack();
  std::thread(ReportBlocked).join();
  ReportSmallStack();
  ReportHandlers();
  return !has_profiler || profiler->Stop().stats().samples > 0 ? 0 : 1;
}

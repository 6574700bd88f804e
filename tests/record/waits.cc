// Waits in many ways, and prints how many milliseconds each took by its own
// clock. It fails if a call is cut short. Usage: waits CASE [OUTPUT]
// With an output it profiles itself on the wall clock.
#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "support/descriptors.h"
#include "tickwalk/tickwalk.h"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

// Each keeps a frame and its name at every level of optimisation.
#define FRAME extern "C" [[gnu::noinline]] void

namespace {

constexpr int kWaitMs = 600;
constexpr timespec kWait = {0, kWaitMs * 1'000'000L};
std::atomic<int> sink;

void Require(bool holds, const char* what) {
  ++sink;  // No call before this can become a jump.
  if (holds) return;
  std::perror(what);
  _exit(1);
}

std::mutex held;
int pipe_ends[2];
pid_t child;

void Spin(Clock::duration length) {
  for (const auto end = Clock::now() + length; Clock::now() < end;) ++sink;
}

double ProcessCpuMs() {
  return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

}  // namespace

FRAME InSleep() { Require(nanosleep(&kWait, nullptr) == 0, "nanosleep"); }
FRAME InPoll() { Require(poll(nullptr, 0, kWaitMs) == 0, "poll"); }
FRAME InEpoll() {
  epoll_event event;
  Require(epoll_wait(epoll_create1(0), &event, 1, kWaitMs) == 0, "epoll_wait");
}
FRAME InSocket() {
  int ends[2];
  const timeval timeout = {0, kWaitMs * 1000L};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  char byte = 0;
  Require(recv(ends[0], &byte, 1, 0) < 0 && errno == EAGAIN, "recv");
}
FRAME InMutex() {
  held.lock();
  held.unlock();
  ++sink;
}
FRAME InCondition() {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  Require(std::condition_variable().wait_for(lock, kWaitMs * 1ms) ==
              std::cv_status::timeout,
          "wait_for");
}
FRAME InPipe() {
  char byte = 0;
  Require(read(pipe_ends[0], &byte, 1) == 1, "read");
}
FRAME InWaitpid() { Require(waitpid(child, nullptr, 0) == child, "waitpid"); }
FRAME InShortSleeps() {
  for (int i = 0; i < 1000; ++i) Require(usleep(700) == 0, "usleep");
}

// These make the frame pointer hard to find.
FRAME InLargeFrame() {
  volatile char bytes[100'000];
  bytes[sink & 0xff] = 1;
  Require(poll(nullptr, 0, kWaitMs) == 0 && bytes[0] != 'x', "poll");
}
FRAME InHandler() {
  try {
    if (sink >= 0) throw 1;
  } catch (int) {
    Require(poll(nullptr, 0, kWaitMs) == 0, "poll");
  }
}
FRAME InSwitch() {
  static volatile int choice = 4;
  switch (choice) {
    case 0:
      Require(sched_yield() == 0, "sched_yield");
      break;
    case 1:
      Require(getpid() > 0, "getpid");
      break;
    case 2:
      Require(getppid() > 0, "getppid");
      break;
    case 3:
      Require(usleep(1) == 0, "usleep");
      break;
    case 4:
      Require(poll(nullptr, 0, kWaitMs) == 0, "poll");
      break;
    case 5:
      Require(sleep(1) == 0, "sleep");
      break;
    default:
      break;
  }
}
FRAME InLabel() {
  const tickwalk::ScopedLabel label("route", "/slow");
  Require(poll(nullptr, 0, kWaitMs) == 0, "poll");
}
FRAME LeaveOldFrames(int depth) {
  if (depth > 0) LeaveOldFrames(depth - 1);
  ++sink;
}
FRAME AfterAlloca() {
  LeaveOldFrames(100);
  static void* volatile block;
  block = alloca(1000 + (sink & 16U));
  Require(poll(nullptr, 0, kWaitMs) == 0 && block != nullptr, "poll");
}

FRAME Timed(const char* name, void (*wait)()) {
  const auto start = Clock::now();
  wait();
  std::printf("%s %.2f\n", name, Milliseconds(Clock::now() - start).count());
}

FRAME LeftInner() {
  Require(usleep(static_cast<unsigned>(sink % 200)) == 0, "usleep");
}
FRAME LeftOuter() { LeftInner(), ++sink; }
FRAME RightInner() {
  const timespec length = {0, sink % 200 * 1000L};
  Require(ppoll(nullptr, 0, &length, nullptr) == 0, "ppoll");
}
FRAME RightOuter() { RightInner(), sink += 2; }

namespace {

void WaitInEachWay() {
  Require(pipe(pipe_ends) == 0, "pipe");
  child = fork();
  if (child == 0) _exit(nanosleep(&kWait, nullptr));
  const std::map<std::string, void (*)()> waits = {
      {"InSleep", InSleep},
      {"InPoll", InPoll},
      {"InEpoll", InEpoll},
      {"InSocket", InSocket},
      {"InMutex", InMutex},
      {"InCondition", InCondition},
      {"InPipe", InPipe},
      {"InWaitpid", InWaitpid},
      {"InShortSleeps", InShortSleeps},
      {"InLargeFrame", InLargeFrame},
      {"InHandler", InHandler},
      {"InSwitch", InSwitch},
      {"InLabel", InLabel}};
  std::vector<std::jthread> threads;
  threads.reserve(waits.size());
  const std::lock_guard lock(held);
  for (const auto& [name, wait] : waits)
    threads.emplace_back(Timed, name.c_str(), wait);
  std::this_thread::sleep_for(kWaitMs * 1ms);
  Require(write(pipe_ends[1], "x", 1) == 1, "write");
}

// Threads wake at any moment of a walk, and their stacks are unmapped as they
// end.
void Churn() {
  constexpr size_t kStackSize = 1 << 20;
  const auto run = [](void*) -> void* {
    for (int i = 0; i < 20; ++i) LeftOuter(), RightOuter();
    return nullptr;
  };
  std::vector<std::jthread> starters(3);
  for (std::jthread& starter : starters) {
    starter = std::jthread([run] {
      for (const auto end = Clock::now() + 2s; Clock::now() < end;) {
        void* stack = mmap(nullptr, kStackSize, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack, kStackSize);
        pthread_t thread;
        Require(pthread_create(&thread, &attributes, run, nullptr) == 0,
                "pthread_create");
        pthread_join(thread, nullptr);
        munmap(stack, kStackSize);
      }
    });
  }
}

// Prints the kernel's count of the time that the threads waited for a CPU.
void Crowd() {
  std::atomic<int64_t> runnable_ns = 0;
  std::vector<std::jthread> threads(
      std::min(3 * std::thread::hardware_concurrency(), 64U));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&runnable_ns] {
      prctl(PR_SET_NAME, "busy");
      Spin(2s);
      int64_t running = 0;
      int64_t runnable = 0;
      std::ifstream("/proc/thread-self/schedstat") >> running >> runnable;
      runnable_ns += runnable;
    });
  }
  threads.clear();
  std::printf("%.0f\n", static_cast<double>(runnable_ns) / 1e6);
}

// Prints the share of a CPU that the process uses while 2,000 threads idle,
// and then the milliseconds that they waited in all.
void Idle() {
  const auto descriptors = tickwalk::test::CountDescriptors();
  Require(pipe(pipe_ends) == 0, "pipe");
  std::vector<std::jthread> threads(2000);
  std::atomic<int64_t> waited_ns = 0;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&waited_ns] {
      const auto start = Clock::now();
      InPipe();
      waited_ns += (Clock::now() - start) / 1ns;
    });
  }
  std::this_thread::sleep_for(2s);
  const char* given = std::getenv("IDLE_SECONDS");
  const std::chrono::seconds length(given != nullptr ? std::atoi(given) : 1);
  const double before = ProcessCpuMs();
  std::this_thread::sleep_for(length);
  std::printf("%.2f%%\n",
              100 * (ProcessCpuMs() - before) / Milliseconds(length).count());
  Require(tickwalk::test::CountDescriptors() == descriptors + 2, "descriptors");
  Require(write(pipe_ends[1], std::string(threads.size(), 'x').data(),
                threads.size()) > 0,
          "write");
  threads.clear();
  std::printf("%.0f\n", static_cast<double>(waited_ns) / 1e6);
}

void DropPrivileges() {
  constexpr uid_t kNobody = 65534;
  Require(
      geteuid() == 0 ? seteuid(kNobody) == 0 : prctl(PR_SET_DUMPABLE, 0) == 0,
      "seteuid");
}

void OutliveMain() {
  std::thread([] { Timed("InSleep", InSleep); }).detach();
  pthread_exit(nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {
      {"each", WaitInEachWay},
      {"alloca", [] { Timed("AfterAlloca", AfterAlloca); }},
      {"phases", [] { Spin(300ms), InSleep(), Spin(300ms); }},
      {"churn", Churn},
      {"crowd", Crowd},
      {"idle", Idle},
      {"outlive", OutliveMain},
      {"drops", [] { DropPrivileges(), InSleep(); }},
      {"dropped", [] { std::this_thread::sleep_for(kWaitMs * 1ms); }}};
  const std::string name = argv[1];
  if (name == "dropped") DropPrivileges();
  tickwalk::Profiler profiler(
      {.rate_hz = name == "churn" ? 10'000 : 1000,
       .clock = tickwalk::ProfileClock::kWall,
       .wake_waiting_threads = std::getenv("WAKE") != nullptr});
  Require(argc < 3 || profiler.Start().ok(), "Start");
  cases.at(name)();
  Require(seteuid(getuid()) == 0 &&
              (argc < 3 || profiler.Stop().Save(argv[2]).ok()),
          "Save");
}

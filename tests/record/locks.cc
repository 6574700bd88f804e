// Threads and processes that wait for each other. Usage: locks CASE [ARGUMENT]
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Time = Clock::duration;

// Each has a frame of its own, even where it ends in a call, and is not merged
// with another.
#define NAMED(name, ...)                     \
  extern "C" [[gnu::noinline]] void name() { \
    __VA_ARGS__;                             \
    asm volatile("" : : "r"(#name));         \
  }

// The tests look for these names.
std::mutex table_lock, outer_lock, inner_lock;
std::recursive_mutex recursive_lock;
std::timed_mutex timed_lock;
std::shared_mutex written_lock, read_lock;
std::condition_variable never_ready;
pthread_mutex_t checked_lock, robust_lock, inheriting_lock, adaptive_lock,
    orphan_lock;
sem_t empty_semaphore;

namespace {

constexpr Time kHold = 300ms;
constexpr Time kHeadStart = 60ms;

[[gnu::noinline]] void Spin(Time time) {
  for (const auto end = Clock::now() + time; Clock::now() < end;) {
    for (int i = 0; i < 100; ++i) asm volatile("");
  }
}

void Together(const std::vector<std::function<void()>>& jobs) {
  std::vector<std::jthread> threads(jobs.begin(), jobs.end());
}

void Check(bool holds) {
  if (!holds) std::abort();
}

struct Span {
  Clock::time_point begin, end;
};
// Guarded by table_lock.
std::vector<Span> waits, computing, sleeping;
std::atomic<bool> is_over{false};
Time slow_part = 10ms;

double Overlap(const std::vector<Span>& others) {
  Time sum{};
  for (const Span& wait : waits) {
    for (const Span& other : others)
      sum += std::max(
          std::min(wait.end, other.end) - std::max(wait.begin, other.begin),
          Time());
  }
  return std::chrono::duration<double, std::milli>(sum).count();
}

int ends[2];
pthread_mutex_t* any_lock;

}  // namespace

NAMED(Hold, std::this_thread::sleep_for(kHold))
NAMED(Later, std::this_thread::sleep_for(kHeadStart))

NAMED(Compute, Spin(2 * slow_part))
NAMED(Nap, std::this_thread::sleep_for(slow_part))
NAMED(Innocent, Spin(slow_part / 4))
NAMED(SlowUpdate, const std::lock_guard lock(table_lock);
      const auto start = Clock::now(); Compute();
      computing.push_back({start, Clock::now()}); Nap();
      sleeping.push_back({computing.back().end, Clock::now()}))
NAMED(QuickUpdate, const auto start = Clock::now();
      const std::lock_guard lock(table_lock);
      waits.push_back({start, Clock::now()}))
NAMED(ShortSection, const std::lock_guard lock(table_lock); Spin(20us))

NAMED(KeepRecursive, const std::scoped_lock first(recursive_lock);
      const std::scoped_lock again(recursive_lock); Hold())
NAMED(KeepTimed, const std::lock_guard lock(timed_lock); Hold())
NAMED(KeepWritten, const std::lock_guard lock(written_lock); Hold())
NAMED(KeepRead, const std::shared_lock lock(read_lock); Hold())
NAMED(KeepChecked, pthread_mutex_lock(&checked_lock); Hold();
      pthread_mutex_unlock(&checked_lock))
NAMED(KeepRobust, pthread_mutex_lock(&robust_lock); Hold();
      pthread_mutex_unlock(&robust_lock))
NAMED(KeepInheriting, pthread_mutex_lock(&inheriting_lock); Hold();
      pthread_mutex_unlock(&inheriting_lock))
NAMED(KeepAdaptive, pthread_mutex_lock(&adaptive_lock); Hold();
      pthread_mutex_unlock(&adaptive_lock))
NAMED(KeepInner, const std::lock_guard lock(inner_lock); Hold())
NAMED(KeepOuter, const std::lock_guard lock(outer_lock);
      std::this_thread::sleep_for(kHeadStart / 2);
      const std::lock_guard inner(inner_lock))
NAMED(BeJoined, Hold())
NAMED(KeepAny, pthread_mutex_lock(any_lock); Hold(); Hold())

NAMED(TakeOuterThenInner, outer_lock.lock(); Later(); inner_lock.lock())
NAMED(TakeInnerThenOuter, inner_lock.lock(); Later(); outer_lock.lock())
NAMED(Idle, sem_wait(&empty_semaphore))
NAMED(Busy, Spin(30s))

NAMED(FeedPipe, Hold())
NAMED(DrainPipe, Hold())
NAMED(FeedNamedPipe, Hold())
NAMED(AnswerUnix, Hold())
NAMED(AnswerTcp, Hold())
NAMED(KeepFile, Hold())
NAMED(KeepRange, Hold())
NAMED(KeepOtherRange, Hold())
NAMED(KeepShared, Hold())
NAMED(BeChild, Hold())

namespace {

// Prints the milliseconds that quick threads waited while the slow one
// computed, and while it slept.
void Convoy() {
  const auto quick = [] {
    while (!is_over) {
      QuickUpdate();
      std::this_thread::sleep_for(slow_part / 5);
    }
  };
  Together({quick, quick, quick, [] {
              for (const auto end = Clock::now() + 1500ms;
                   Clock::now() < end;) {
                SlowUpdate();
                Innocent();
                std::this_thread::sleep_for(slow_part / 4);
              }
              is_over = true;
            }});
  std::printf("%.0f %.0f\n", Overlap(computing), Overlap(sleeping));
}

void ShortSections() {
  slow_part = 160us;
  const auto work = [] {
    for (const auto end = Clock::now() + 1s; Clock::now() < end; Innocent())
      ShortSection();
  };
  Together({work, work, work, work});
}

void Initialize(pthread_mutex_t* lock, int (*set)(pthread_mutexattr_t*, int),
                int value) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  Check(set(&attributes, value) == 0 &&
        pthread_mutex_init(lock, &attributes) == 0);
}

void Pass(pthread_mutex_t* lock) {
  Later();
  pthread_mutex_lock(lock);
  pthread_mutex_unlock(lock);
}

template <typename Guard, typename Lock>
void Pass(Lock& lock) {
  Later();
  const Guard guard(lock);
}

void EachKind() {
  Initialize(&checked_lock, pthread_mutexattr_settype,
             PTHREAD_MUTEX_ERRORCHECK);
  Initialize(&robust_lock, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
  Initialize(&inheriting_lock, pthread_mutexattr_setprotocol,
             PTHREAD_PRIO_INHERIT);
  constexpr int kAdaptive = 3;  // musl lacks it.
  Initialize(
      &adaptive_lock,
      [](pthread_mutexattr_t* attributes, int type) {
        return pthread_mutexattr_settype(attributes, type), 0;
      },
      kAdaptive);
  sem_init(&empty_semaphore, 0, 0);
  Together({KeepRecursive,
            [] { Pass<std::lock_guard<std::recursive_mutex>>(recursive_lock); },
            KeepTimed,
            [] {
              Later();
              const std::unique_lock lock(timed_lock, 10s);
            },
            KeepWritten,
            [] { Pass<std::shared_lock<std::shared_mutex>>(written_lock); },
            [] { Pass<std::lock_guard<std::shared_mutex>>(written_lock); },
            KeepRead,
            [] { Pass<std::lock_guard<std::shared_mutex>>(read_lock); },
            KeepChecked,
            [] { Pass(&checked_lock); },
            KeepRobust,
            [] { Pass(&robust_lock); },
            KeepInheriting,
            [] { Pass(&inheriting_lock); },
            KeepAdaptive,
            [] { Pass(&adaptive_lock); },
            KeepInner,
            KeepOuter,
            [] { Pass<std::lock_guard<std::mutex>>(outer_lock); },
            [] { std::thread(BeJoined).join(); },
            [] {
              std::unique_lock lock(table_lock);
              never_ready.wait_for(lock, kHold, [] { return false; });
            },
            Idle,
            [] {
              Hold();
              sem_post(&empty_semaphore);
            }});
}

void WaitInVain(pthread_mutex_t* lock, Time time) {
  const auto end = std::chrono::duration_cast<std::chrono::nanoseconds>(
      (std::chrono::system_clock::now() + time).time_since_epoch());
  const timespec deadline = {static_cast<time_t>(end / 1s),
                             static_cast<long>((end % 1s).count())};
  pthread_mutex_timedlock(lock, &deadline);
}

// With `reuses_id`, the process must have a namespace of its own.
void HolderExits(bool reuses_id) {
  pid_t id = 0;
  std::thread([&id] {
    id = gettid();
    pthread_mutex_lock(&orphan_lock);
    Later();
  }).join();
  Later();
  if (reuses_id) std::ofstream("/proc/sys/kernel/ns_last_pid") << id - 1;
  const std::jthread bystander([=] {
    Check(!reuses_id || gettid() == id);
    Hold();
  });
  WaitInVain(&orphan_lock, kHold);
}

// The mutex's memory is filled with the id of a thread that is alive, and then
// unmapped.
void LockIsFreed() {
  any_lock =
      static_cast<pthread_mutex_t*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::thread(KeepAny).detach();
  Later();
  std::thread([] { pthread_mutex_lock(any_lock); }).detach();
  Later();
  std::fill_n(reinterpret_cast<pid_t*>(any_lock),
              sizeof(pthread_mutex_t) / sizeof(pid_t), gettid());
  std::this_thread::sleep_for(kHold / 2);
  munmap(any_lock, 4096);
  std::this_thread::sleep_for(kHold / 2);
}

void Hang() {
  sem_init(&empty_semaphore, 0, 0);
  std::vector<std::function<void()>> jobs(197, Idle);
  jobs.insert(jobs.begin(), {TakeOuterThenInner, TakeInnerThenOuter, Busy});
  jobs.emplace_back([] {
    Later(), Later();
    std::ofstream("ready") << 1;
  });
  alarm(30);
  Together(jobs);
}

pid_t Fork(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) body(), std::quick_exit(0);
  return child;
}

// The child has ends[1] and the parent ends[0].
void Converse(const std::function<void()>& child,
              const std::function<void()>& parent) {
  Fork([&] { close(ends[0]), child(); });
  close(ends[1]);
  parent();
}

void Receive() {
  char byte = 0;
  Check(read(ends[0], &byte, 1) == 0);
}

void ConnectByTcp() {
  sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  ends[0] = socket(AF_INET, SOCK_STREAM, 0);
  Check(bind(listener, generic, size) == 0 && listen(listener, 1) == 0 &&
        getsockname(listener, generic, &size) == 0 &&
        connect(ends[0], generic, size) == 0);
  ends[1] = accept(listener, nullptr, nullptr);
}

int Open(const char* path) { return open(path, O_RDWR | O_CREAT, 0600); }

void LockRange(off_t start) {
  struct flock range = {};
  range.l_type = F_WRLCK;
  range.l_start = start;
  range.l_len = 10;
  Check(fcntl(Open("range.lock"), F_SETLKW, &range) == 0);
}

void Processes() {
  const std::function<void()> pairs[] = {
      [] {
        Check(pipe(ends) == 0);
        Converse(FeedPipe, Receive);
      },
      [] {
        Check(pipe(ends) == 0);
        std::swap(ends[0], ends[1]);
        signal(SIGPIPE, SIG_IGN);
        Converse(DrainPipe, [] {
          const std::string bytes(1 << 20, 'x');
          Check(write(ends[0], bytes.data(), bytes.size()) != 0);
        });
      },
      [] {
        mkfifo("named.pipe", 0600);
        Fork([] { open("named.pipe", O_WRONLY), FeedNamedPipe(); });
        ends[0] = open("named.pipe", O_RDONLY);
        Receive();
      },
      [] {
        Check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
        Converse(AnswerUnix, [] {
          pollfd entry = {ends[0], POLLIN, 0};
          poll(&entry, 1, -1);
        });
      },
      [] {
        ConnectByTcp();
        Converse(AnswerTcp, Receive);
      },
      [] {
        Fork([] { flock(Open("whole.lock"), LOCK_EX), KeepFile(); });
        Later();
        flock(Open("whole.lock"), LOCK_SH);
      },
      [] {
        Fork([] { LockRange(0), KeepRange(); });
        Fork([] { LockRange(10), KeepOtherRange(); });
        Later();
        LockRange(0);
      },
      [] {
        any_lock = static_cast<pthread_mutex_t*>(
            mmap(nullptr, 4096, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0));
        Initialize(any_lock, pthread_mutexattr_setpshared,
                   PTHREAD_PROCESS_SHARED);
        Fork([] {
          pthread_mutex_lock(any_lock), KeepShared(),
              pthread_mutex_unlock(any_lock);
        });
        Pass(any_lock);
      },
      [] { waitpid(Fork(BeChild), nullptr, 0); }};
  for (const auto& pair : pairs)
    Fork([&] {
      pair();
      while (wait(nullptr) > 0) continue;
    });
  while (wait(nullptr) > 0) continue;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  if (argc > 2) slow_part = std::chrono::microseconds(std::atoi(argv[2]));
  if (name == "convoy") Convoy();
  if (name == "short") ShortSections();
  if (name == "kinds") EachKind();
  if (name == "exited" || name == "reused") HolderExits(name == "reused");
  if (name == "freed") LockIsFreed();
  if (name == "hang") Hang();
  if (name == "processes") Processes();
}

// Allocates in known ways. Usage: allocations CASE [SCALE]
// `known` prints each function's bytes and blocks in all, those live at the
// end, its bytes at the peak and its largest block.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <tickwalk/heap.h>
#include <tickwalk/scopes.h>
#include <tickwalk/tickwalk_c.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <thread>

namespace {

constexpr size_t kMiB = 1 << 20;
size_t count = 20'000;
void* kept[3'000'000];
size_t kept_count = 0;

void Check(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::fprintf(stderr, "a check failed on line %d\n", line);
  std::_Exit(1);
}

// The compiler must not leave an allocation out, or merge two functions.
[[gnu::always_inline]] inline void* Use(void* block) {
  asm volatile("" : "+r"(block) : : "memory");
  return block;
}
[[gnu::always_inline]] inline void Keep(void* block) {
  kept[kept_count++] = Use(block);
}
void FreeKept(size_t from) {
  while (kept_count > from) std::free(kept[--kept_count]);
}

void Tell(const char* name, size_t bytes, size_t blocks, size_t live_blocks,
          size_t peak_blocks) {
  std::printf("%s %zu %zu %zu %zu %zu %zu\n", name, bytes * blocks, blocks,
              bytes * live_blocks, live_blocks, bytes * peak_blocks, bytes);
}

char* Map(size_t size) {
  return static_cast<char*>(Use(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
}

struct alignas(256) Aligned {
  char bytes[1024];
};

}  // namespace

#define NAMED(name, ...)                     \
  extern "C" [[gnu::noinline]] void name() { \
    __VA_ARGS__;                             \
    asm volatile("" : : "r"(#name));         \
  }
#define REPEATED(name, ...) \
  NAMED(                    \
      name, for (size_t i = 0; i < count; ++i) { __VA_ARGS__; })

// NOLINTBEGIN(clang-analyzer-*): the leaks and the failures are the point.
REPEATED(Leaks, Keep(std::malloc(1000)))
REPEATED(Churns, std::free(Use(std::malloc(3000))))
REPEATED(Zeroes, Keep(std::calloc(10, 100)))
REPEATED(Grows, std::free(Use(std::realloc(Use(std::malloc(2000)), 2000))))
REPEATED(Aligns, void* block = nullptr;
         Check(posix_memalign(&block, 64, 1024) == 0); std::free(Use(block));
         std::free(Use(aligned_alloc(64, 1024)));
         std::free(Use(memalign(64, 1024))))
REPEATED(News, delete static_cast<Aligned*>(Use(new Aligned));
         delete[] static_cast<char*>(Use(new char[1024]));
         operator delete(Use(operator new(1024, std::nothrow)));
         Keep(operator new(1024)))
REPEATED(HandsOver, Keep(std::malloc(2000)))
REPEATED(Peaks, Keep(std::malloc(8000)))
REPEATED(FreedAtExit, Keep(std::malloc(1000)))
// Together they are exactly the interval.
NAMED(Small, std::free(Use(std::malloc(kMiB / 16))))
NAMED(Large, std::free(Use(std::malloc(kMiB / 2 - kMiB / 16))))
NAMED(Maps, char* first = Map(8 * kMiB); munmap(first + kMiB, 2 * kMiB);
      munmap(first + 6 * kMiB, 2 * kMiB);
      munmap(mremap(Map(4 * kMiB), 4 * kMiB, 12 * kMiB, MREMAP_MAYMOVE),
             12 * kMiB))
REPEATED(InArena, static char arena[1];
         const tickwalk::ScopedLabel label("pool", "small");
         char* block = arena + 16 * i;
         i % 2 == 0 ? tickwalk::RecordAllocation(block, 4000)
                    : tw_record_allocation(block, 4000);
         if (i % 4 == 0) tickwalk::RecordFree(block);
         if (i % 4 == 1) tw_record_free(block))
REPEATED(InChild, Keep(std::malloc(1000)))
NAMED(Resizes, void* block = Use(std::malloc(64 * kMiB)); errno = 0;
      Check(std::realloc(block, ~size_t{0} / 2 - count) == nullptr &&
            errno == ENOMEM))
NAMED(Steady, Keep(std::malloc(64 * kMiB)))
NAMED(Creeps, Keep(std::malloc(4 * kMiB)))
NAMED(Tiny, Keep(std::malloc(1)))

namespace {

void Known() {
  const tickwalk::ScopedLabel first_label_allocates("case", "known");
  Leaks(), Zeroes(), News(), Churns(), Grows(), Aligns(), Maps(), InArena();
  for (size_t i = 0; i < count / 10; ++i) Small(), Large();
  static size_t lasting = kept_count;
  HandsOver();
  std::thread(FreeKept, lasting).join();
  Peaks();
  usleep(5000);
  FreeKept(lasting);
  Tell("Leaks", 1000, count, count, count);
  Tell("Zeroes", 1000, count, count, count);
  Tell("News", 1024, 4 * count, count, count);
  Tell("Churns", 3000, count, 0, 0);
  Tell("Grows", 2000, 2 * count, 0, 0);
  Tell("Aligns", 1024, 3 * count, 0, 0);
  Tell("InArena", 4000, count, count / 2, count / 2);
  Tell("Small", kMiB / 16, count / 10, 0, 0);
  Tell("Large", kMiB / 2 - kMiB / 16, count / 10, 0, 0);
  Tell("HandsOver", 2000, count, 0, 0);
  Tell("Peaks", 8000, count, 0, count);
  Tell("FreedAtExit", 1000, count, 0, 0);
  std::printf("Maps %zu 3 %zu 1 %zu %zu\n", 24 * kMiB, 4 * kMiB, 4 * kMiB,
              1024 * kMiB);
  FreedAtExit();
  std::atexit([] { FreeKept(lasting); });
}

// The child frees what it has inherited, which stays live in the parent.
void Forks() {
  Leaks();
  if (fork() == 0) FreeKept(0), InChild(), std::_Exit(0);
  wait(nullptr);
}

void Fails() {
  const size_t too_much = ~size_t{0} / 2 - count;
  for (size_t i = 0; i < count; ++i) {
    errno = EDOM;
    std::free(Use(std::malloc(100'000)));
    Check(errno == EDOM);
  }
  Check(Use(std::malloc(too_much)) == nullptr && errno == ENOMEM);
  Check(Use(std::calloc(too_much, too_much)) == nullptr &&
        Use(operator new(too_much, std::nothrow)) == nullptr);
  Resizes();
  static int calls = 0;
  std::set_new_handler([] { ++calls, std::set_new_handler(nullptr); });
  try {
    Check(Use(operator new(too_much)) == nullptr);
  } catch (const std::bad_alloc&) {
    Check(calls == 1 && dlerror() == nullptr);
    std::puts("done");
  }
}

// Threads allocate while they are cancelled, a handler maps memory, and the
// process forks.
void Races() {
  signal(SIGALRM, [](int) { munmap(Map(4096), 4096); });
  ualarm(300, 300);
  for (int round = 0; round < 30; ++round) {
    pthread_t threads[3];
    for (pthread_t& thread : threads) {
      pthread_create(
          &thread, nullptr,
          [](void*) -> void* {
            for (;; pthread_testcancel())
              std::free(Use(std::malloc(20'000))), munmap(Map(8192), 8192);
          },
          nullptr);
    }
    const pid_t child = fork();
    if (child == 0) std::free(Use(std::malloc(4 * kMiB))), std::_Exit(0);
    int status = 1;
    Check(waitpid(child, &status, 0) == child && status == 0);
    for (const pthread_t thread : threads)
      pthread_cancel(thread), pthread_join(thread, nullptr);
  }
  std::puts("done");
}

// Nothing but small blocks, of which a thousand are live at a time.
void AllocateOnly() {
  for (size_t i = 0; i < count * 1000; ++i) {
    std::free(kept[i % 1024]);
    kept[i % 1024] = std::malloc(16 + i * 8 % 128);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  if (argc > 2) count = std::strtoul(argv[2], nullptr, 10);
  if (name == "known") Known();
  if (name == "forks") Forks();
  if (name == "fails") Fails();
  if (name == "races") Races();
  if (name == "only") AllocateOnly();
  if (name == "killed") Steady(), raise(SIGKILL);
  if (name == "sandboxed")
    Steady(), prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), FreeKept(0),
        usleep(50'000);
  if (name == "unread")
    Steady(), Leaks(), kill(getppid(), SIGSTOP), FreeKept(0), Churns(),
        kill(getppid(), SIGCONT);
  for (size_t i = 0; name == "many" && i < count; ++i) Tiny();
  if (name == "many") FreeKept(0);
  if (name == "creeps") Steady();
  for (int i = 0; name == "creeps" && i < 20; ++i) Creeps(), usleep(40'000);
}
// NOLINTEND(clang-analyzer-*)

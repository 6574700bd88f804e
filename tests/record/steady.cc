// A static program to sample from outside. Usage: steady CASE [MILLISECONDS]
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <thread>

#include "support/cpu_time.h"

using namespace std::chrono_literals;
using namespace tickwalk::test;

#define FRAME extern "C" [[gnu::noinline]] void

namespace {

std::chrono::milliseconds length;
std::atomic<int> sink;
std::atomic<int> handled[NSIG];

void Spin() {
  RepeatFor(length, [] { Compute(); });
  ++sink;
}

void Await(const char* file) {
  for (int i = 0; i < 60'000 && access(file, F_OK) != 0; ++i) usleep(1000);
}

void Touch(const char* file) { std::fclose(std::fopen(file, "w")); }

}  // namespace

FRAME First() { Spin(), sink += 1; }
FRAME Second() { Spin(), sink += 2; }
FRAME Third() { Spin(), sink += 3; }

// Each level takes 4 KiB of stack.
FRAME Deep(int levels) {
  volatile char bytes[4096] = {};
  levels > 0 ? Deep(levels - 1) : Spin();
  sink += bytes[sink & 0xff];
}

namespace {

// Each phase begins when the test makes a file.
void Phases() {
  Touch("ready");
  Await("go1"), First(), Touch("done1");
  Await("go2"), Second(), Touch("done2");
  Await("go3"), Third(), Touch("done3");
}

// Sends itself queued signals until told to stop. Prints how many more it
// handled than it sent, of any kind.
void CountSignals() {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (signal != SIGTERM)
      std::signal(signal, [](int number) { ++handled[number]; });
  }
  std::atomic<int> sent = 0;
  const auto send = [&sent] {
    for (const auto end = std::chrono::steady_clock::now() + 280s;
         access("stop", F_OK) != 0 && std::chrono::steady_clock::now() < end;) {
      for (int i = 0; i < 100; ++i)
        sent += pthread_kill(pthread_self(), SIGRTMIN) == 0 ? 1 : 0;
      usleep(200);
    }
  };
  Touch("ready");
  {
    const std::jthread other(send);
    send();
  }
  int others = 0;
  for (int signal = 1; signal < NSIG; ++signal)
    others += signal != SIGRTMIN ? handled[signal].load() : 0;
  std::printf("%s %d %d\n", sent > 1000 ? "sent" : "idle",
              handled[SIGRTMIN] - sent, others);
}

[[gnu::noinline]] void SpinUnderGarbage(std::mt19937_64& random) {
  // The frames of its callers lie just above its own.
  auto* const above =
      static_cast<volatile uintptr_t*>(__builtin_frame_address(0));
  uintptr_t kept[64];
  for (size_t i = 0; i < std::size(kept); ++i) {
    kept[i] = above[i];
    const uintptr_t kinds[] = {random(),
                               kept[random() % (i + 1)] + random() % 64, 0};
    above[i] = kinds[random() % 3];
  }
  Compute();
  for (size_t i = 0; i < std::size(kept); ++i) above[i] = kept[i];
}

// Maps damaged copies of itself as code, cuts them short, and runs with garbage
// on its stack.
void Damage() {
  std::string own(1 << 20, '\0');
  own.resize(
      std::fread(own.data(), 1, own.size(), std::fopen("/proc/self/exe", "r")));
  std::mt19937_64 random(1);
  volatile char room[1024] = {};
  for (int round = 0; round < 100; ++round) {
    std::string copy = own;
    for (int i = 0; i < 8; ++i)
      copy[random() % 640] = static_cast<char>(random());
    const std::string name = "copy\n) " + std::to_string(round);
    std::FILE* file = std::fopen(name.c_str(), "w+");
    std::fwrite(copy.data(), 1, copy.size(), file);
    std::fflush(file);
    if (mmap(nullptr, copy.size(), PROT_READ | PROT_EXEC, MAP_PRIVATE,
             fileno(file), 0) == MAP_FAILED)
      std::abort();
    pthread_setname_np(pthread_self(), name.c_str());
    RepeatFor(length / 100, [&] { SpinUnderGarbage(random); });
    if (round % 2 == 0 ? ftruncate(fileno(file), 100) != 0
                       : unlink(name.c_str()) != 0)
      std::abort();
    std::fclose(file);
  }
  sink += room[0];
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {
      {"burns", [] { First(), std::thread(Second).join(); }},
      {"phases", Phases},
      {"deep", [] { Deep(8), ++sink; }},
      {"deeper", [] { Deep(40), ++sink; }},
      {"signals", CountSignals},
      {"damage", Damage}};
  length = std::chrono::milliseconds(argc > 2 ? std::atoi(argv[2]) : 300);
  cases.at(argv[1])();
}

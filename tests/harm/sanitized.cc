// A program with threads, signals and a fork, in which no sanitizer finds
// fault.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>

namespace {

[[gnu::noinline]] void* Churn(void* /*unused*/) {
  for (int i = 0; i < 20'000; ++i) {
    void* volatile block = std::malloc(100);
    std::free(block);
  }
  return nullptr;
}

}  // namespace

int main() {
  std::signal(SIGUSR1, [](int) {});
  while (std::clock() < CLOCKS_PER_SEC / 2) {
    pthread_t thread = {};
    pthread_create(&thread, nullptr, Churn, nullptr);
    Churn(nullptr);
    pthread_join(thread, nullptr);
    std::raise(SIGUSR1);
  }
  if (fork() == 0) _exit(0);
  int status = 1;
  wait(&status);
  return status;
}

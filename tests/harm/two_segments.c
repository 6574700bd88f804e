// A program or library whose hot code can be put into a segment of its own.
// With an argument, it first moves that code to anonymous memory at the same
// address, as programs do to have it on huge pages.
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static volatile long sink;

__attribute__((noinline, section(".far"))) static void Leaf(void) {
  for (int i = 0; i < 200000; ++i) sink += i;
}

__attribute__((noinline)) int Run(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC * 4 / 10; clock() < end;)
    Leaf();
  return 0;
}

int main(int argc, char** argv) {
  (void)argv;
  if (argc > 1) {
    void* page = (void*)((uintptr_t)Leaf / 4096 * 4096);
    void* copy = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, page, 4096);
    mprotect(copy, 4096, PROT_READ | PROT_EXEC);
    mremap(copy, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, page);
    mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
  }
  const int result = Run();
  sink = 0;  // The call is no tail call.
  return result;
}

// Fills a context with each word's own index, and checks which words the reader
// takes. LAYOUT names a header that defines ucontext_t and kExpectedWords: the
// pc's index, then each register's in DWARF's order.
#include <ucontext.h>

#include <cstdio>
#include <cstring>
#include <iterator>
#include <numeric>

#include "platform/context.h"

int main() {
  uintptr_t words[sizeof(ucontext_t) / sizeof(uintptr_t)];
  std::iota(std::begin(words), std::end(words), 0);
  ucontext_t context;
  std::memcpy(&context, words, sizeof context);
  tickwalk::internal::RegisterFile registers;
  tickwalk::internal::ReadContext(&context, &registers);
  for (unsigned i = 0; i < std::size(kExpectedWords); ++i) {
    if ((i == 0 ? registers.pc : registers.Get(i - 1)) == kExpectedWords[i])
      continue;
    std::printf("value %u is not from word %u\n", i, kExpectedWords[i]);
    return 1;
  }
}

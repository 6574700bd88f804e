// Works for as many milliseconds of CPU time as its argument says.
#include <stdlib.h>
#include <time.h>

void Step(void) {
  for (volatile int i = 0; i < 100000; ++i) continue;  // The hot line.
}

int main(int argc, char** argv) {
  while (argc > 1 && clock() < atol(argv[1]) * (CLOCKS_PER_SEC / 1000)) Step();
  return 0;
}

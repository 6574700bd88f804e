#include <tickwalk/tickwalk.h>

#include <ctime>

static void Spin() {
  while (std::clock() < CLOCKS_PER_SEC / 5) {
  }
}

int main(int argc, char** argv) {
  tickwalk::Profiler profiler;
  if (argc != 2 || !profiler.Start().ok()) return 1;
  Spin();
  return profiler.Stop().Save(argv[1]).ok() ? 0 : 2;
}

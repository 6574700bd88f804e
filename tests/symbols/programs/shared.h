#ifndef TICKWALK_TESTS_SYMBOLS_PROGRAMS_SHARED_H_
#define TICKWALK_TESTS_SYMBOLS_PROGRAMS_SHARED_H_

#include <vector>

inline int Scramble(int value) { return value * 7919 % 1009; }
// Both files have a copy, and the linker keeps one.
[[gnu::noinline]] inline int Twice(int value) {
  return Scramble(Scramble(value));
}
int Tally(const std::vector<int>& values);

#endif  // TICKWALK_TESTS_SYMBOLS_PROGRAMS_SHARED_H_

// With other.cc, a program that has much inlining, local and cold functions,
// and code that the linker discards.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "shared.h"

namespace {

struct Descending {
  bool operator()(int a, int b) const { return Scramble(a) > Scramble(b); }
};

}  // namespace

int NeverCalled(std::vector<int>& values) {
  std::stable_sort(values.begin(), values.end());
  return Twice(values[0]);
}

int main(int argc, char** /*argv*/) {
  std::vector<int> values;
  for (int i = 0; i < 100 * argc; ++i) values.push_back(Twice(i));
  std::sort(values.begin(), values.end(), Descending());
  std::printf("%d\n", Tally(values));
}

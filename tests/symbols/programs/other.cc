#include <cstdlib>
#include <map>

#include "shared.h"

static int Checked(int value) {
  if (value == 123'456'789) std::abort();
  return Scramble(value);
}

int Tally(const std::vector<int>& values) {
  std::map<int, std::vector<int>> groups;
  const auto add = [&](int value) {
    groups[Checked(value) % 7].push_back(Twice(value));
  };
  for (const int value : values) add(value);
  return static_cast<int>(groups.begin()->second.size());
}

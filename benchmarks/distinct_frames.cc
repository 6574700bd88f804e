// A chain of 256 different functions, with frames of different sizes. It is
// compiled with and without frame pointers.
#include <functional>

namespace {

template <int kLevel>
[[gnu::noinline]] int Level(int depth, const std::function<void()>& at_bottom) {
  volatile char locals[8 + kLevel * 37 % 120];
  locals[0] = 1;
  if (depth > 1) {
    Level<(kLevel + 1) % 256>(depth - 1, at_bottom);
  } else {
    at_bottom();
  }
  return locals[0];
}

}  // namespace

void DESCEND(int depth, const std::function<void()>& at_bottom) {
  Level<0>(depth, at_bottom);
}

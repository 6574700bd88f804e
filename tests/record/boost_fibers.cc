// Uses 300 ms of CPU time on a fiber of Boost.Context.
#include <boost/context/fiber.hpp>

#include "support/cpu_time.h"

namespace {

[[gnu::noinline]] void Burn() {
  using namespace tickwalk::test;
  RepeatFor(std::chrono::milliseconds(300), Compute);
}

}  // namespace

int main() {
  boost::context::fiber([](boost::context::fiber&& caller) {
    Burn();
    return std::move(caller);
  }).resume();
}

#include "base/logarithm.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace tickwalk::internal {
namespace {

TEST(Logarithm, AgreesWithTheCLibrary) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 10'000; ++i) {
    const double number =
        std::ldexp(static_cast<double>((random() >> 11) + 1), -53 - i % 50);
    ASSERT_NEAR(Logarithm(number), std::log(number), 1e-10) << number;
    ASSERT_LE(Logarithm(number), 0);
  }
  EXPECT_EQ(Logarithm(1), 0);
}

}  // namespace
}  // namespace tickwalk::internal

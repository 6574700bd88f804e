#ifndef TICKWALK_SRC_BASE_LOGARITHM_H_
#define TICKWALK_SRC_BASE_LOGARITHM_H_

#include <bit>
#include <cstdint>
#include <numbers>

namespace tickwalk::internal {

// The natural logarithm of a positive, normal number, to within 1e-10.
// std::log would have every recorded program load libm. Signal-safe.
constexpr double Logarithm(double number) {
  constexpr uint64_t kFractionBits = 52;
  constexpr auto kOne = std::bit_cast<uint64_t>(1.0);
  const auto bits = std::bit_cast<uint64_t>(number);
  const auto exponent = static_cast<int64_t>(bits - kOne) >> kFractionBits;
  const auto fraction =
      std::bit_cast<double>(kOne | bits % (uint64_t{1} << kFractionBits));
  // The series of 2 * atanh(ratio). The ratio is below a third.
  const double ratio = (fraction - 1) / (fraction + 1);
  double sum = 0;
  for (int odd = 19; odd > 0; odd -= 2) sum = sum * ratio * ratio + 1.0 / odd;
  return static_cast<double>(exponent) * std::numbers::ln2 + 2 * ratio * sum;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_SRC_BASE_LOGARITHM_H_

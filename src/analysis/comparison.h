#ifndef TICKWALK_ANALYSIS_COMPARISON_H_
#define TICKWALK_ANALYSIS_COMPARISON_H_

#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// A profile beside an earlier one.
struct Comparison {
  // Refuses profiles in different units.
  static Status Check(const ProfileData& data, const ProfileData& base);

  // The base's weights are multiplied by `base_factor`.
  Comparison(const ProfileData& now, const ProfileData& earlier,
             double base_factor);

  const ProfileData& data;
  const ProfileData& base;
  // These are in the weights of `data`.
  Weight base_total = 0;
  bool is_within_noise = false;  // Of the totals.
  std::vector<FunctionChange>
      changes;  // The largest first. Names are printable.
};

// The factor that makes a base's total equal to another.
inline double ScaleToEqual(Weight total, Weight base_total) {
  return base_total != 0
             ? static_cast<double>(total) / static_cast<double>(base_total)
             : 1;
}
// The factor that only brings a base's weights to the same unit.
inline double ScaleToUnit(const ProfileData& data, const ProfileData& base) {
  return ScaleToEqual(data.quantity.scale, base.quantity.scale);
}

// What one sample weighs on average, which sets the size of the noise.
double WeightOfTick(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_COMPARISON_H_

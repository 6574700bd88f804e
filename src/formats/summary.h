#ifndef TICKWALK_FORMATS_SUMMARY_H_
#define TICKWALK_FORMATS_SUMMARY_H_

#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// The lines that head every report: how much was sampled, how, and how well.
std::vector<std::string> Summarize(const ProfileData& data);
// Those of them that say what is missing or doubtful, without their prefix.
std::vector<std::string> Warnings(const ProfileData& data);

// A weight in seconds, or in the profile's own unit if that is not time.
double Amount(const ProfileData& data, Weight weight);
std::string AmountUnit(const ProfileData& data);  // Printable.
int AmountDecimals(const ProfileData& data);

template <typename T>
double Percent(T part, T whole) {
  return whole == T{}
             ? 0
             : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_SUMMARY_H_

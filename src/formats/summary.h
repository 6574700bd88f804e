#ifndef TICKWALK_FORMATS_SUMMARY_H_
#define TICKWALK_FORMATS_SUMMARY_H_

#include <string>
#include <vector>

#include "profile/profile_data.h"

namespace tickwalk::internal {

// The lines that head every report: how much was sampled, how, and how well.
std::vector<std::string> Summarize(const ProfileData& data);

// A weight in seconds, or as a count if the profile has no time.
double Amount(const ProfileData& data, Nanos weight);
inline const char* AmountUnit(const ProfileData& data) {
  return data.has_time ? "seconds" : "count";
}

template <typename T>
double Percent(T part, T whole) {
  return whole == T{}
             ? 0
             : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_SUMMARY_H_

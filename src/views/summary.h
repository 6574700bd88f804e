#ifndef TICKWALK_VIEWS_SUMMARY_H_
#define TICKWALK_VIEWS_SUMMARY_H_

#include <string>
#include <vector>

#include "analysis/values.h"

namespace tickwalk::internal {

// The lines that head every report: how much was sampled, how, and how well.
std::vector<std::string> Summarize(const ProfileData& data,
                                   bool keeps_plumbing = false);
// Those of them that say what is missing or doubtful, without their prefix.
std::vector<std::string> Warnings(const ProfileData& data,
                                  bool keeps_plumbing = false);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_SUMMARY_H_

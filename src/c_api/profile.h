#ifndef TICKWALK_C_API_PROFILE_H_
#define TICKWALK_C_API_PROFILE_H_

#include <filesystem>

#include "c_api/convert.h"
#include "tickwalk/profile.h"

struct tw_profile {  // NOLINT(readability-identifier-naming)
  tickwalk::Profile profile;
};

namespace tickwalk::internal {

inline std::filesystem::path PathFromC(const char* utf8) {
  const std::string_view text = OrEmpty(utf8);
  return std::u8string(text.begin(), text.end());
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_C_API_PROFILE_H_

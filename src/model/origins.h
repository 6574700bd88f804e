#ifndef TICKWALK_MODEL_ORIGINS_H_
#define TICKWALK_MODEL_ORIGINS_H_

#include "guests/runtimes.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

inline constexpr size_t kFirstRuntimeOrigin =
    static_cast<size_t>(ProfileData::Origin::kFirstRuntime);
inline constexpr size_t kOriginCount = kFirstRuntimeOrigin + kRuntimeCount;

// Takes a ProfileData::Origin's number.
inline const GuestLanguage& LanguageOf(size_t origin) {
  static constexpr GuestLanguage kOwn[kFirstRuntimeOrigin] = {
      {"native", "", 28},
      {"generated", "[generated]", 135},
      {"interpreted", "[interpreted]", 205}};
  return origin < kFirstRuntimeOrigin
             ? kOwn[origin]
             : RuntimeAt(origin - kFirstRuntimeOrigin).language;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_ORIGINS_H_

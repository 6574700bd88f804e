#ifndef TICKWALK_TESTS_FUZZ_PROFILES_H_
#define TICKWALK_TESTS_FUZZ_PROFILES_H_

#include <string>

#include "fuzz.h"
#include "views/format_table.h"

namespace tickwalk::internal {

// Whatever was read can be written in every format.
inline void WriteEveryFormat(const ProfileData& data) {
  for (const Format format :
       {Format::kFolded, Format::kText, Format::kPprof, Format::kSpeedscope,
        Format::kCpuProfile, Format::kHtml})
    WriteFormat(data, format, [](std::string_view) {});
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_TESTS_FUZZ_PROFILES_H_

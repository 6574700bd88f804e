#ifndef TICKWALK_TESTS_FUZZ_PROFILES_H_
#define TICKWALK_TESTS_FUZZ_PROFILES_H_

#include <string>

#include "formats/format_table.h"
#include "fuzz.h"

namespace tickwalk::internal {

// Whatever was read can be written in every format.
inline void WriteEveryFormat(const ProfileData& data) {
  std::string out;
  for (const Format format :
       {Format::kFolded, Format::kText, Format::kPprof, Format::kSpeedscope,
        Format::kCpuProfile, Format::kHtml})
    Check(WriteFormat(data, format, &out).ok());
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_TESTS_FUZZ_PROFILES_H_

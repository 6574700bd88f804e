#ifndef TICKWALK_TESTS_SUPPORT_PROFILES_H_
#define TICKWALK_TESTS_SUPPORT_PROFILES_H_

#include <tickwalk/tickwalk.h>

#include <cstdint>
#include <string>

namespace tickwalk::test {

std::string Serialized(const Profile& profile, Format format = Format::kFolded);
// The sum of the counts on the folded lines that hold `text`.
int64_t CountOf(const Profile& profile, const std::string& text);
int64_t CountOf(const std::string& folded, const std::string& text);

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_PROFILES_H_

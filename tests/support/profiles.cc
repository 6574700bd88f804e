#include "support/profiles.h"

#include <sstream>
#include <stdexcept>

namespace tickwalk::test {

std::string Serialized(const Profile& profile, Format format) {
  std::string text;
  if (const Status status = profile.Serialize(format, &text); !status.ok())
    throw std::runtime_error(status.message());
  return text;
}

int64_t CountOf(const Profile& profile, const std::string& text) {
  return CountOf(Serialized(profile), text);
}

int64_t CountOf(const std::string& folded, const std::string& text) {
  std::istringstream lines(folded);
  int64_t sum = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find(text) != std::string::npos)
      sum += std::stoll(line.substr(line.rfind(' ')));
  }
  return sum;
}

}  // namespace tickwalk::test

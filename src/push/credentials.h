#ifndef TICKWALK_PUSH_CREDENTIALS_H_
#define TICKWALK_PUSH_CREDENTIALS_H_

#include <filesystem>
#include <string>

#include "tickwalk/status.h"

namespace tickwalk::internal {

// Every variable that is read here starts with this.
inline constexpr char kPushVariablePrefix[] = "TICKWALK_PUSH_";

struct Credentials {
  std::string token;
  std::string user;
  std::string password;
  std::string tenant;
  std::string ca_file;
};

// From the file and the environment. No message shows a value.
Status ReadCredentials(std::filesystem::path file, Credentials* credentials);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PUSH_CREDENTIALS_H_

#ifndef TICKWALK_FORMATS_NAMED_STACKS_H_
#define TICKWALK_FORMATS_NAMED_STACKS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile_data.h"

namespace tickwalk::internal {

// Text that is safe on a terminal and on one line: control characters and
// invalid UTF-8 become backslash escapes.
std::string Printable(std::string_view bytes);

std::string_view NameOf(VmState state);
std::string ThreadTitle(const ProfileData::Context& context);  // Printable.

// A profile's stacks as function names, which is how most formats see them.
class NamedStacks {
 public:
  struct Name {
    std::string text;    // Printable.
    std::string module;  // Printable. For a guest function, its file.
    std::string file;    // Printable.
    ProfileData::Origin origin;
  };

  explicit NamedStacks(const ProfileData& data);

  const std::vector<Name>& names() const { return names_; }
  // Indexes into names(), outermost first. Valid until the next call.
  const std::vector<uint32_t>& Expand(uint32_t stack);

 private:
  const ProfileData& data_;
  std::vector<Name> names_;
  std::vector<uint32_t> name_of_function_;
  std::vector<uint32_t> expanded_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_NAMED_STACKS_H_

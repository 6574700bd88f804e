#ifndef TICKWALK_FORMATS_NAMED_STACKS_H_
#define TICKWALK_FORMATS_NAMED_STACKS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile_data.h"
#include "model/text.h"

namespace tickwalk::internal {

std::string_view NameOf(VmState state);
// Both are printable.
std::string ThreadTitle(const ProfileData::Context& context);
std::string ProcessTitle(const ProfileData::Context& context);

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
  uint32_t NameOf(uint32_t function) const {
    return name_of_function_[function];
  }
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

#ifndef TICKWALK_PROFILE_SYMBOLIZE_H_
#define TICKWALK_PROFILE_SYMBOLIZE_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "profile/profile_data.h"
#include "profile/symbol_reader.h"

namespace tickwalk::internal {

// Adds functions to a profile, each once.
class FunctionInterner {
 public:
  explicit FunctionInterner(ProfileData& data);
  uint32_t Intern(const std::string& name, const std::string& file = {},
                  ProfileData::Origin origin = ProfileData::Origin::kNative);

 private:
  ProfileData& data_;
  std::map<std::tuple<std::string, std::string, ProfileData::Origin>, uint32_t>
      ids_;
};

enum class Naming {
  kAll,
  kOnlyFromMemory,  // What no other machine could name. The rest stays unnamed.
  kByAddress,       // Reads no file.
};

// Names locations that have no name. `sources` is indexed like the mappings.
// Returns the modules for which it found no file.
std::vector<std::string> Symbolize(ProfileData& data,
                                   const std::vector<SymbolSource>& sources,
                                   Naming naming = Naming::kAll);

// The last part of a path, from any system.
std::string BaseName(const std::string& path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_SYMBOLIZE_H_

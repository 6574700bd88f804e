#ifndef TICKWALK_SYMBOLS_SYMBOLIZE_H_
#define TICKWALK_SYMBOLS_SYMBOLIZE_H_

#include <vector>

#include "model/profile_data.h"
#include "symbols/symbol_cache.h"

namespace tickwalk::internal {

enum class Naming {
  kAll,
  kOnlyFromMemory,  // What no other machine could name. The rest stays unnamed.
  kByAddress,       // Reads no file.
};

// Names the locations that have no name, and tries again for modules whose
// names were incomplete. `sources` is indexed like the mappings. What cannot be
// named is noted in the profile. If memory or descriptors run out, the samples
// stay as they are and the profile's `failure` says so.
void Symbolize(ProfileData& data, const std::vector<SymbolSource>& sources,
               Naming naming = Naming::kAll,
               SymbolCache* cache = nullptr) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_SYMBOLIZE_H_

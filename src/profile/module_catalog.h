#ifndef TICKWALK_PROFILE_MODULE_CATALOG_H_
#define TICKWALK_PROFILE_MODULE_CATALOG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "platform/modules.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

// Every module that this process has been seen to load, unloaded ones included.
class ModuleCatalog {
 public:
  // A place in a module, wherever and whenever that was loaded.
  struct Place {
    uintptr_t identity;
    uintptr_t offset;  // From the start of its code.
  };

  // Cheap when nothing has changed.
  void Update();

  // A sample's own marks outrank what is loaded now.
  std::optional<Place> Locate(uintptr_t address,
                              std::span<const LibraryMarks::Mark> marks) const;

  // Null for a module that came and went between two updates, or that cannot be
  // told from another.
  const ModuleFile* Find(uintptr_t identity) const;

 private:
  uint64_t version_ = 0;
  std::vector<ModuleFile> loaded_;  // Sorted by address.
  std::map<uintptr_t, std::optional<ModuleFile>> seen_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_MODULE_CATALOG_H_

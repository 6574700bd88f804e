#ifndef TICKWALK_PROFILE_MODULE_CATALOG_H_
#define TICKWALK_PROFILE_MODULE_CATALOG_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "platform/modules.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

// Where one process has its modules.
class ModuleLayout {
 public:
  // A place in a module, wherever and whenever that was loaded.
  struct Place {
    uintptr_t identity;
    uintptr_t offset;  // From the start of its code.
  };

  // Does nothing if another module is there.
  void Add(const ModuleFile& file);

  // A sample's own marks outrank the layout.
  std::optional<Place> Locate(uintptr_t address,
                              std::span<const LibraryMarks::Mark> marks) const;

 private:
  struct Entry {
    AddressRange code;
    uintptr_t identity;
  };
  std::vector<Entry>::const_iterator FirstEndingAfter(uintptr_t address) const;

  std::vector<Entry> entries_;  // Sorted by address.
};

// Every module that has been seen, unloaded ones included.
class ModuleCatalog {
 public:
  void Add(const ModuleFile& file);
  // Null for one that is unknown, or that cannot be told from another.
  const ModuleFile* Find(uintptr_t identity) const;

 private:
  std::map<uintptr_t, std::optional<ModuleFile>> seen_;
};

// Makes a relative path absolute, from `folder`. False if no file is there.
bool ResolvePath(const std::filesystem::path& folder, ModuleFile* file);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_MODULE_CATALOG_H_

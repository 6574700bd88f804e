#ifndef TICKWALK_MODEL_MODULE_CATALOG_H_
#define TICKWALK_MODEL_MODULE_CATALOG_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

#include "platform/modules.h"

namespace tickwalk::internal {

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

#endif  // TICKWALK_MODEL_MODULE_CATALOG_H_

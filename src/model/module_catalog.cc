#include "model/module_catalog.h"

namespace tickwalk::internal {

void ModuleCatalog::Add(const ModuleFile& file) {
  const auto [entry, is_new] = seen_.try_emplace(file.identity, file);
  std::optional<ModuleFile>& known = entry->second;
  if (is_new || !known || known->path == file.path) return;
  // Two paths with one build id are copies. Without a build id they may be
  // different files that look alike, so name neither.
  if (file.build_id.empty()) {
    known.reset();
  } else if (known->stable_path.empty()) {
    known = file;
  }
}

const ModuleFile* ModuleCatalog::Find(uintptr_t identity) const {
  const auto entry = seen_.find(identity);
  return entry != seen_.end() && entry->second ? &*entry->second : nullptr;
}

bool ResolvePath(const std::filesystem::path& folder, ModuleFile* file) {
  std::error_code error;
  if (std::filesystem::path(file->path).is_absolute()) return true;
  const std::filesystem::path path =
      std::filesystem::canonical(folder / file->path, error);
  if (!error) file->path = path.string();
  return !error;
}

}  // namespace tickwalk::internal

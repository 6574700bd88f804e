#include "profile/module_catalog.h"

#include <algorithm>

namespace tickwalk::internal {

void ModuleCatalog::Update() {
  if (!ListModuleFiles(&version_, &loaded_)) return;
  std::sort(loaded_.begin(), loaded_.end(),
            [](const ModuleFile& a, const ModuleFile& b) {
              return a.code.begin < b.code.begin;
            });
  for (const ModuleFile& file : loaded_) {
    const auto [entry, is_new] = seen_.try_emplace(file.identity, file);
    std::optional<ModuleFile>& known = entry->second;
    if (is_new || !known || known->path == file.path) continue;
    // Equal build ids mean copies of one file. Equal layouts mean nothing.
    known = file.build_id.empty() ? std::nullopt : std::optional(file);
  }
}

std::optional<ModuleCatalog::Place> ModuleCatalog::Locate(
    uintptr_t address, std::span<const LibraryMarks::Mark> marks) const {
  for (const LibraryMarks::Mark& mark : marks) {
    if (address >= mark.begin && address < mark.end)
      return Place{mark.identity, address - mark.begin};
  }
  const auto after = std::partition_point(
      loaded_.begin(), loaded_.end(),
      [address](const ModuleFile& file) { return file.code.begin <= address; });
  if (after == loaded_.begin() || !after[-1].code.Contains(address))
    return std::nullopt;
  return Place{after[-1].identity, address - after[-1].code.begin};
}

const ModuleFile* ModuleCatalog::Find(uintptr_t identity) const {
  const auto entry = seen_.find(identity);
  return entry != seen_.end() && entry->second ? &*entry->second : nullptr;
}

}  // namespace tickwalk::internal

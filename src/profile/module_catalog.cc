#include "profile/module_catalog.h"

#include <algorithm>

namespace tickwalk::internal {

std::vector<ModuleLayout::Entry>::const_iterator ModuleLayout::FirstEndingAfter(
    uintptr_t address) const {
  return std::partition_point(
      entries_.begin(), entries_.end(),
      [address](const Entry& entry) { return entry.code.end <= address; });
}

void ModuleLayout::Add(const ModuleFile& file) {
  const auto next = FirstEndingAfter(file.code.begin);
  if (file.code.begin < file.code.end &&
      (next == entries_.end() || next->code.begin >= file.code.end))
    entries_.insert(next, {file.code, file.identity});
}

std::optional<ModuleLayout::Place> ModuleLayout::Locate(
    uintptr_t address, std::span<const LibraryMarks::Mark> marks) const {
  for (const LibraryMarks::Mark& mark : marks) {
    if (address >= mark.begin && address < mark.end)
      return Place{mark.identity, address - mark.begin};
  }
  const auto entry = FirstEndingAfter(address);
  if (entry == entries_.end() || !entry->code.Contains(address))
    return std::nullopt;
  return Place{entry->identity, address - entry->code.begin};
}

void ModuleCatalog::Add(const ModuleFile& file) {
  const auto [entry, is_new] = seen_.try_emplace(file.identity, file);
  std::optional<ModuleFile>& known = entry->second;
  if (is_new || !known || known->path == file.path) return;
  // Equal build ids mean copies of one file. Equal layouts mean nothing.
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

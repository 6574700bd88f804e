#include "session/own_process.h"

#include "runtime/code_events.h"

namespace tickwalk::internal {

void OwnProcess::StartRound() {
  // The core remembers generated code, so the map need only hold one round's.
  for (auto& [id, process] : table_.processes) process.map.ClearCode();
  // If this throws half-way, the next call must start over.
  uint64_t version = version_;
  std::vector<ModuleFile> loaded;
  if (!ListModuleFiles(&version, &loaded)) return;
  auto program = std::make_shared<Program>();
  for (const ModuleFile& file : loaded) {
    program->modules.push_back({.range = file.code, .module = file.identity});
    catalog_.Add(file);
  }
  program_ = std::move(program);
  version_ = version;
}

void OwnProcess::Add(const Event& event) {
  const auto* module = std::get_if<ModuleDescribed>(&event);
  if (module == nullptr) return;
  if (ModuleFile file = module->file; ResolvePath(".", &file))
    catalog_.Add(file);
}

const AddressMap::Entry* OwnProcess::FindOutsideModules(uint64_t process,
                                                        uintptr_t address,
                                                        TimePoint time) {
  // Code is always reported before it runs here, so no name comes late.
  if (time == TimePoint::max()) return nullptr;
  AddressMap& map = table_.processes[process].map;
  if (const AddressMap::Entry* known = map.FindCode(address, time))
    return known;
  const CodeSite site = FindCodeAt(address, time);
  if (!site.info) return nullptr;
  map.AddCode(
      AddressMap::CodeSource::kEvents, site.range.begin, site.range.size(),
      {{}, site.since, site.until, {site.info, &site.info->description}});
  return map.FindCode(address, time);
}

}  // namespace tickwalk::internal

#include "session/own_process.h"

#include "runtime/code_events.h"

namespace tickwalk::internal {

void OwnProcess::StartRound() {
  // The core remembers generated code, so the map need only hold one round's.
  map_.ClearCode();
  // If this throws half-way, the next call must start over.
  uint64_t version = version_;
  if (!ListModuleFiles(&version, &loaded_)) return;
  map_.ClearModules();
  for (const ModuleFile& file : loaded_) {
    map_.AddModule({.range = file.code, .module = file.identity});
    catalog_.Add(file);
  }
  version_ = version;
}

const AddressMap::Entry* OwnProcess::FindOutsideModules(uint64_t /*process*/,
                                                        uintptr_t address,
                                                        TimePoint time) {
  // Code is always reported before it runs here, so no name comes late.
  if (time == TimePoint::max()) return nullptr;
  if (const AddressMap::Entry* known = map_.FindCode(address, time))
    return known;
  const CodeSite site = FindCodeAt(address, time);
  if (!site.info) return nullptr;
  map_.AddCode(
      AddressMap::CodeSource::kEvents, site.range.begin, site.range.size(),
      {{}, site.since, site.until, {site.info, &site.info->description}});
  return map_.FindCode(address, time);
}

}  // namespace tickwalk::internal

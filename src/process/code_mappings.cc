#include "process/code_mappings.h"

#include <algorithm>

namespace tickwalk::internal {

void CodeMappings::Read(uint64_t process) {
  std::vector<CodeMapping> mappings = ReadCodeMappings(process);
  std::erase_if(mappings, [](const CodeMapping& it) { return it.inode == 0; });
  if (!mappings.empty()) mappings_ = std::move(mappings);
}

std::string CodeMappings::FindPath(std::string_view ending) const {
  const auto found = std::find_if(mappings_.begin(), mappings_.end(),
                                  [&](const CodeMapping& mapping) {
                                    return mapping.path.ends_with(ending);
                                  });
  return found != mappings_.end() ? found->path : std::string();
}

uintptr_t CodeMappings::OtherAddressOf(uintptr_t address) const {
  const auto own = std::find_if(mappings_.begin(), mappings_.end(),
                                [&](const CodeMapping& mapping) {
                                  return mapping.range.Contains(address);
                                });
  if (own == mappings_.end()) return 0;
  const uint64_t offset = own->offset + (address - own->range.begin);
  for (const CodeMapping& other : mappings_) {
    if (&other != &*own && offset - other.offset < other.range.size() &&
        other.path == own->path)
      return other.range.begin + static_cast<uintptr_t>(offset - other.offset);
  }
  return 0;
}

}  // namespace tickwalk::internal

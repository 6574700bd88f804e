#include "cli/record/code_mappings.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace tickwalk::internal {

void CodeMappings::Read(uint64_t process) {
  std::vector<Mapping> mappings;
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  for (std::string line; std::getline(maps, line);) {
    const size_t path = line.find('/');
    if (path == std::string::npos) continue;
    Mapping mapping = {.range = {}, .path = line.substr(path)};
    char dash = 0;
    std::string rights;
    std::istringstream(line) >> std::hex >> mapping.range.begin >> dash >>
        mapping.range.end >> rights >> mapping.offset;
    if (rights.find('x') != std::string::npos)
      mappings.push_back(std::move(mapping));
  }
  if (!mappings.empty()) mappings_ = std::move(mappings);
}

std::string CodeMappings::FindPath(std::string_view ending) const {
  const auto found = std::find_if(
      mappings_.begin(), mappings_.end(),
      [&](const Mapping& mapping) { return mapping.path.ends_with(ending); });
  return found != mappings_.end() ? found->path : std::string();
}

uintptr_t CodeMappings::TwinOf(uintptr_t address) const {
  const auto own = std::find_if(
      mappings_.begin(), mappings_.end(),
      [&](const Mapping& mapping) { return mapping.range.Contains(address); });
  if (own == mappings_.end()) return 0;
  const uint64_t offset = own->offset + (address - own->range.begin);
  for (const Mapping& other : mappings_) {
    if (&other != &*own && offset - other.offset < other.range.size() &&
        other.path == own->path)
      return other.range.begin + static_cast<uintptr_t>(offset - other.offset);
  }
  return 0;
}

}  // namespace tickwalk::internal

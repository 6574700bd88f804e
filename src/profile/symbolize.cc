#include "profile/symbolize.h"

#include <fmt/format.h>

#include <memory>

namespace tickwalk::internal {

FunctionInterner::FunctionInterner(ProfileData& data) : data_(data) {
  for (uint32_t id = 0; id < data.functions.size(); ++id) {
    ids_.try_emplace({data.functions[id].name, data.functions[id].file,
                      data.functions[id].origin},
                     id);
  }
}

uint32_t FunctionInterner::Intern(const std::string& name,
                                  const std::string& file,
                                  ProfileData::Origin origin) {
  const auto [entry, is_new] = ids_.try_emplace(
      {name, file, origin}, static_cast<uint32_t>(data_.functions.size()));
  if (is_new) data_.functions.push_back({name, file, origin});
  return entry->second;
}

std::string BaseName(const std::string& path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::vector<std::string> Symbolize(ProfileData& data,
                                   const std::vector<SymbolSource>& sources,
                                   Naming naming) {
  std::vector<std::string> not_found;
  FunctionInterner functions(data);
  std::vector<std::vector<ProfileData::Location*>> unnamed(
      data.mappings.size());
  for (ProfileData::Location& location : data.locations) {
    if (!location.lines.empty()) continue;
    if (location.mapping == ProfileData::kNoMapping) {
      location.lines.push_back(
          {functions.Intern(ProfileData::kUnknownName), 0});
    } else {
      unnamed[location.mapping].push_back(&location);
    }
  }

  // One module at a time, so that only one is ever in memory.
  for (size_t index = 0; index < unnamed.size(); ++index) {
    if (unnamed[index].empty() ||
        (naming == Naming::kOnlyFromMemory && sources[index].image.empty()))
      continue;
    const ProfileData::Mapping& mapping = data.mappings[index];
    const std::unique_ptr<SymbolReader> reader =
        naming != Naming::kByAddress
            ? SymbolReader::Open(mapping, sources[index])
            : nullptr;
    if (!reader) not_found.push_back(mapping.path);
    for (ProfileData::Location* location : unnamed[index]) {
      const uint64_t offset = location->address - mapping.start;
      for (SymbolReader::SourceFrame& frame :
           reader ? reader->Describe(offset)
                  : std::vector<SymbolReader::SourceFrame>(1)) {
        if (frame.function.empty()) {
          frame.function = fmt::format("{}+{:#x}", BaseName(mapping.path),
                                       reader ? reader->FunctionStart(offset)
                                              : offset + mapping.file_offset);
        }
        location->lines.push_back(
            {functions.Intern(frame.function, frame.file), frame.line});
      }
    }
  }
  return not_found;
}

}  // namespace tickwalk::internal

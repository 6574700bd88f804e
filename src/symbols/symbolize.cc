#include "symbols/symbolize.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <system_error>

#include "model/profile_editor.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

constexpr char kNoFile[] =
    "no file has the build id that was loaded. Give `tickwalk report "
    "--symbols` its folder";
constexpr char kNoSymbol[] =
    "some functions have no symbol. Install the debug package, or use `report "
    "--symbols`";
constexpr char kNoMemory[] =
    "memory ran out while names were read, so some are missing. The samples "
    "are whole: save them as pprof, and `tickwalk report` will name them";
constexpr char kNoDescriptor[] =
    "no file descriptor was free to read names with, so some are missing. The "
    "samples are whole: save them as pprof, and `tickwalk report` will name "
    "them";

using Locations = std::vector<ProfileData::Location*>;
using LockNames = std::map<std::string, std::string>;  // By their label so far.

// Whether the location was named by its address, for lack of anything better.
bool HasStandInName(const ProfileData& data,
                    const ProfileData::Location& location) {
  return !location.lines.empty() &&
         data.functions[location.lines.back().function].name.starts_with(
             BaseName(data.mappings[location.mapping].path) + "+0x");
}

void NameModule(ProfileEditor& editor, const ProfileData::Mapping& mapping,
                const SymbolSource* source, const Locations& locations,
                SymbolCache& cache, LockNames& lock_names) {
  ProfileData& data = editor.data();
  const auto is_unnamed = [](const ProfileData::Location* location) {
    return location->lines.empty();
  };
  const bool has_unnamed =
      std::any_of(locations.begin(), locations.end(), is_unnamed);
  const bool may_improve =
      source != nullptr &&
      (data.naming_problems.contains(mapping.path) ||
       std::any_of(locations.begin(), locations.end(),
                   [&](const auto* location) {
                     return HasStandInName(data, *location);
                   }));
  if (!has_unnamed && !may_improve) return;

  std::unique_ptr<SymbolCache::Entry> entry =
      source != nullptr ? cache.Take(mapping, *source) : nullptr;
  SymbolReader* reader = entry ? entry->reader.get() : nullptr;
  if (!reader && !has_unnamed) return;
  std::string_view problem = !reader && source != nullptr ? kNoFile : "";
  size_t nameless = 0;
  for (ProfileData::Location* location : locations) {
    const uint64_t offset = location->address - mapping.start;
    std::vector<SourceFrame> frames =
        reader ? reader->Describe(offset) : std::vector<SourceFrame>(1);
    const bool is_nameless = frames.back().function.empty();
    // This machine may know less than the one that named it first.
    const bool is_better =
        is_unnamed(location) || frames.size() > location->lines.size() ||
        (!is_nameless &&
         (HasStandInName(data, *location) ||
          (frames[0].line != 0 && location->lines[0].number == 0)));
    for (SourceFrame& frame : frames) {
      if (!frame.function.empty()) continue;
      frame.function = fmt::format("{}+{:#x}", BaseName(mapping.path),
                                   reader ? reader->FunctionStart(offset)
                                          : offset + mapping.file_offset);
    }
    if (is_better) location->lines = editor.LinesOf(frames);
    // The vDSO is always stripped, and nothing can be done about that.
    if (reader && source->image.empty() && HasStandInName(data, *location))
      ++nameless;
  }
  if (nameless != 0) problem = kNoSymbol;
  // A module gets one warning, for the cause that costs it most names.
  if (reader && !reader->problem().empty() &&
      (2 * nameless < locations.size() || !reader->lacks_only_inlined_names()))
    problem = reader->problem();
  if (!problem.empty()) {
    data.naming_problems[mapping.path] = problem;
  } else if (reader) {
    data.naming_problems.erase(mapping.path);
  }
  for (const auto& [label, variable] : data.unnamed_locks) {
    if (!reader || &data.mappings[variable.mapping] != &mapping) continue;
    if (std::string name = reader->NameLock(variable.offset); !name.empty())
      lock_names[label] = std::move(name);
  }
  if (entry) cache.GiveBack(std::move(entry));
}

void RenameLocks(ProfileData& data, const LockNames& names) {
  data.unnamed_locks.clear();
  if (names.empty()) return;
  for (ProfileData::Context& context : data.contexts) {
    for (auto& [key, value] : context.labels) {
      const auto name = names.find(value);
      if (name != names.end() &&
          (key == ProfileData::kLockLabel || key == ProfileData::kAwaitsLabel))
        value = name->second;
    }
  }
}

template <typename Body>
void NoteShortage(ProfileData& data, Body body) {
  try {
    body();
  } catch (const std::system_error&) {
    data.NoteFailure(kNoDescriptor);
  } catch (const std::exception&) {
    data.NoteFailure(kNoMemory);
  }
}

}  // namespace

void Symbolize(ProfileData& data, const std::vector<SymbolSource>& sources,
               Naming naming, SymbolCache* cache) noexcept {
  SymbolCache keeps_nothing(0);
  NoteShortage(data, [&] {
    ProfileEditor editor(data);
    std::vector<Locations> of_mapping(data.mappings.size());
    for (ProfileData::Location& location : data.locations) {
      if (location.mapping != ProfileData::kNoMapping) {
        of_mapping[location.mapping].push_back(&location);
      } else if (location.lines.empty()) {
        location.lines = editor.LinesOf({{ProfileData::kUnknownName, {}}});
      }
    }
    LockNames lock_names;
    // One module at a time, so that without a cache only one is in memory.
    for (size_t i = 0; i < of_mapping.size(); ++i) {
      if (naming == Naming::kOnlyFromMemory && sources[i].image.empty())
        continue;
      // Neighbours share what is read for them.
      std::ranges::sort(of_mapping[i], {}, &ProfileData::Location::address);
      NoteShortage(data, [&] {
        NameModule(editor, data.mappings[i],
                   naming != Naming::kByAddress ? &sources[i] : nullptr,
                   of_mapping[i], cache != nullptr ? *cache : keeps_nothing,
                   lock_names);
      });
    }
    RenameLocks(data, lock_names);
  });
}

}  // namespace tickwalk::internal

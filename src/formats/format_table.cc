#include "formats/format_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string_view>
#include <vector>

#include "formats/flame_graph.h"
#include "formats/folded.h"
#include "formats/json_formats.h"
#include "formats/named_stacks.h"
#include "formats/pprof.h"
#include "formats/text_report.h"
#include "symbols/symbolize.h"

namespace tickwalk::internal {
namespace {

struct Entry {
  std::string_view extension;
  Format format;
  std::string (*write)(const ProfileData&);
};

constexpr Entry kFormats[] = {
    {".folded", Format::kFolded, WriteFolded},
    {".txt", Format::kText, WriteTextReport},
    {".pb.gz", Format::kPprof, WritePprof},
    {".pprof", Format::kPprof, WritePprof},
    {".speedscope.json", Format::kSpeedscope, WriteSpeedscope},
    {".cpuprofile", Format::kCpuProfile, WriteCpuProfile},
    {".html", Format::kHtml,
     [](const ProfileData& data) { return WriteFlameGraph(data, nullptr); }},
};

const Entry* EntryFor(const std::filesystem::path& path) {
  std::string name = path.filename().string();
  for (char& letter : name)
    letter = std::tolower(letter, std::locale::classic());
  for (const Entry& entry : kFormats) {
    if (name.ends_with(entry.extension)) return &entry;
  }
  return nullptr;
}

}  // namespace

std::string_view ExtensionOf(const std::filesystem::path& path) {
  const Entry* entry = EntryFor(path);
  return entry != nullptr ? entry->extension : "";
}

Status FormatOfPath(const std::filesystem::path& path, Format* format) {
  if (const Entry* entry = EntryFor(path)) {
    *format = entry->format;
    return {};
  }
  std::vector<std::string_view> extensions;
  for (const Entry& entry : kFormats) extensions.push_back(entry.extension);
  return {StatusCode::kInvalidArgument,
          fmt::format("unknown extension in '{}': use one of {}",
                      Printable(path.string()), fmt::join(extensions, ", "))};
}

void WithNames(const ProfileData& data,
               const std::function<void(const ProfileData&)>& use) {
  const auto is_unnamed = [](const ProfileData::Location& location) {
    return location.lines.empty();
  };
  if (std::none_of(data.locations.begin(), data.locations.end(), is_unnamed))
    return use(data);
  ProfileData named = data;
  named.failure = nullptr;
  Symbolize(named, {}, Naming::kByAddress);
  if (named.failure != nullptr) throw std::bad_alloc();
  named.failure = data.failure;
  use(named);
}

Status WriteFormat(const ProfileData& data, Format format, std::string* out) {
  for (const Entry& entry : kFormats) {
    if (entry.format != format) continue;
    const auto write = [&](const ProfileData& named) {
      *out = entry.write(named);
    };
    format == Format::kPprof ? write(data) : WithNames(data, write);
    return {};
  }
  return {StatusCode::kInvalidArgument,
          fmt::format("unknown format {}", static_cast<int>(format))};
}

}  // namespace tickwalk::internal

#include "views/format_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>
#include <string_view>
#include <vector>

#include "analysis/named_stacks.h"
#include "formats/folded.h"
#include "formats/json_formats.h"
#include "formats/pprof.h"
#include "symbols/symbolize.h"
#include "views/flame_graph.h"
#include "views/text_report.h"

namespace tickwalk::internal {
namespace {

struct Entry {
  std::string_view extension;
  Format format;
  void (*write)(const ProfileData&, const ByteSink&);
};

constexpr Entry kFormats[] = {
    {".folded", Format::kFolded, WriteFolded},
    {".txt", Format::kText,
     [](const ProfileData& data, const ByteSink& sink) {
       sink(WriteTextReport(data));
     }},
    {".pb.gz", Format::kPprof, WritePprof},
    {".pprof", Format::kPprof, WritePprof},
    {".speedscope.json", Format::kSpeedscope, WriteSpeedscope},
    {".cpuprofile", Format::kCpuProfile, WriteCpuProfile},
    {".html", Format::kHtml,
     [](const ProfileData& data, const ByteSink& sink) {
       sink(WriteFlameGraph(data, nullptr));
     }},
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

void WriteFormat(const ProfileData& data, Format format, const ByteSink& sink) {
  const Entry* entry = std::ranges::find(kFormats, format, &Entry::format);
  if (entry == std::end(kFormats))
    throw std::invalid_argument(
        fmt::format("unknown format {}", static_cast<int>(format)));
  const auto write = [&](const ProfileData& named) {
    entry->write(named, sink);
  };
  format == Format::kPprof ? write(data) : WithNames(data, write);
}

}  // namespace tickwalk::internal

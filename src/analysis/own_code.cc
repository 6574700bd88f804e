#include "analysis/own_code.h"

#include <algorithm>
#include <string_view>

#include "analysis/short_name.h"
#include "model/origins.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

bool StartsWithAny(std::string_view text,
                   std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [text](std::string_view start) {
    return text.starts_with(start);
  });
}

bool IsLanguageLibrary(const std::string& path) {
  return StartsWithAny(
      BaseName(path),
      {"libc.", "libc-", "libpthread", "libstdc++", "libc++", "libgcc_s", "ld-",
       "[vdso]", "linux-vdso", "libtickwalk"});
}

// For code that was inlined into the program, or linked statically.
bool IsLibraryFunction(std::string_view name, std::string_view file) {
  // The name of a template function starts with its result's type.
  const std::string_view before_arguments =
      name.substr(0, name.find_first_of("<("));
  return StartsWithAny(name, {"std::", "__", "pthread_", "core::", "_start"}) ||
         before_arguments.find(" std::") != std::string_view::npos ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{
                 "/include/c++/", "/sysdeps/", "/nptl/",
                 "/include/x86_64-linux-gnu/"},
             [file](std::string_view folder) {
               return file.find(folder) != std::string_view::npos;
             });
}

}  // namespace

OwnCode::OwnCode(const ProfileData& data) : data_(data) {
  for (const ProfileData::Function& function : data.functions) {
    names_.push_back(ShortenName(Printable(function.name)));
    const auto is_of_library =
        LanguageOf(static_cast<size_t>(function.origin)).is_of_library;
    if (function.name.starts_with('[')) {
      kinds_.push_back(Kind::kMarker);
    } else if (function.origin == ProfileData::Origin::kNative) {
      kinds_.push_back(IsLibraryFunction(function.name, function.file)
                           ? Kind::kLibrary
                           : Kind::kOwn);
    } else {
      kinds_.push_back(is_of_library != nullptr &&
                               is_of_library(function.name, function.file)
                           ? Kind::kGuestLibrary
                           : Kind::kGuest);
    }
  }
  std::vector<bool> is_library;
  is_library.reserve(data.mappings.size());
  for (const ProfileData::Mapping& mapping : data.mappings)
    is_library.push_back(IsLanguageLibrary(mapping.path));
  for (const ProfileData::Location& location : data.locations) {
    if (location.mapping == ProfileData::kNoMapping ||
        !is_library[location.mapping])
      continue;
    for (const ProfileData::Line& line : location.lines)
      kinds_[line.function] = Kind::kLibrary;
  }
}

std::string OwnCode::Describe(uint32_t stack, size_t count) const {
  Kind best = Kind::kMarker;
  std::vector<uint32_t> shown;
  for (const uint32_t location : data_.stacks[stack]) {
    for (const ProfileData::Line& line : data_.locations[location].lines) {
      const Kind kind = kinds_[line.function];
      if (kind > best) shown.clear();
      best = std::max(best, kind);
      // A lambda that was inlined has no name worth showing as a caller.
      const std::string& name = names_[line.function];
      if (kind == best && shown.size() < count &&
          (shown.empty() ||
           (names_[shown.back()] != name && name != "operator()")))
        shown.push_back(line.function);
    }
  }
  std::string text;
  for (const uint32_t function : shown)
    text += (text.empty() ? "" : " < ") + names_[function];
  return text;
}

}  // namespace tickwalk::internal

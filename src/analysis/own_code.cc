#include "analysis/own_code.h"

#include <algorithm>
#include <string_view>

#include "analysis/short_name.h"
#include "model/origins.h"
#include "model/text.h"

namespace tickwalk::internal {

namespace {

using Kind = OwnCode::Kind;

bool ContainsAny(std::string_view text,
                 std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [text](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  });
}

Kind KindOfModule(const std::string& path) {
  const std::string name = BaseName(path);
  if (StartsWithOneOf(name,
                      "libc.|libc-|libm.|libpthread|libstdc++|libc++|libgcc_s|"
                      "ld-|[vdso]|linux-vdso|libtickwalk|[kernel"))
    return Kind::kLanguageLibrary;
  return ContainsAny(name, {".so"}) && StartsWithOneOf(path, "/usr/lib|/lib")
             ? Kind::kInstalledLibrary
             : Kind::kProgram;
}

// A library's code may have been inlined into the program, or linked
// statically.
Kind KindOfFunction(const ProfileData::Function& function,
                    std::string_view name) {
  if (name.starts_with('[')) return Kind::kMarker;
  if (function.origin != ProfileData::Origin::kNative) {
    const auto is_of_library =
        LanguageOf(static_cast<size_t>(function.origin)).is_of_library;
    if (is_of_library != nullptr && is_of_library(function.name, function.file))
      return Kind::kGuestLibrary;
    return ContainsAny(function.file, {"-packages/", "/node_modules/",
                                       "/vendor/", "/gems/", "/usr/share/"})
               ? Kind::kGuestPackage
               : Kind::kGuest;
  }
  if (name == "_start" ||
      StartsWithOneOf(
          name, "std::|__|pthread_|core::|alloc::|<core::|<alloc::|runtime.") ||
      ContainsAny(function.file, {"/include/c++/", "/sysdeps/", "/nptl/",
                                  "/include/x86_64-linux-gnu/"}))
    return Kind::kLanguageLibrary;
  if (ContainsAny(name, {"+0x", "@plt"})) return Kind::kNameless;
  return function.file.starts_with("/usr/include/") ? Kind::kInstalledLibrary
                                                    : Kind::kProgram;
}

// These only pass a call on.
bool IsForwarder(std::string_view name, bool leads_to_program) {
  return StartsWithOneOf(name,
                         "std::_|__gthread|__invoke|std::function|std::invoke|"
                         "std::thread::_|core::ops::|operator()") ||
         (leads_to_program &&
          (name.starts_with('_') || ContainsAny(name, {"+0x"})));
}

}  // namespace

std::vector<bool> FindRuntimeModules(const ProfileData& data) {
  std::vector<bool> is_guest;
  is_guest.reserve(data.locations.size());
  for (const ProfileData::Location& location : data.locations)
    is_guest.push_back(data.IsGuest(location));
  std::vector<bool> is_runtime(data.mappings.size());
  if (std::ranges::count(is_guest, true) == 0) return is_runtime;
  for (uint32_t id = 0; id < data.stacks.size(); ++id) {
    const SequenceTable::Sequence stack = data.stacks[id];
    for (size_t i = 1; i < stack.size(); ++i) {
      const uint32_t mapping = data.locations[stack[i]].mapping;
      if (is_guest[stack[i - 1]] && !is_guest[stack[i]] &&
          mapping != ProfileData::kNoMapping)
        is_runtime[mapping] = true;
    }
  }
  return is_runtime;
}

OwnCode::OwnCode(const ProfileData& data)
    : data_(data), is_of_runtime_(data.functions.size()) {
  for (const ProfileData::Function& function : data.functions) {
    names_.push_back(ShortenName(Printable(function.name)));
    kinds_.push_back(KindOfFunction(function, names_.back()));
  }
  const std::vector<bool> is_runtime = FindRuntimeModules(data);
  std::vector<bool> is_only_runtime(data.mappings.size());
  for (size_t origin = kFirstRuntimeOrigin; origin < kOriginCount; ++origin) {
    for (size_t i = 0; i < data.mappings.size(); ++i)
      is_only_runtime[i] =
          is_only_runtime[i] || StartsWithOneOf(BaseName(data.mappings[i].path),
                                                LanguageOf(origin).modules);
  }
  std::vector<Kind> module_kinds;
  module_kinds.reserve(data.mappings.size());
  for (const ProfileData::Mapping& mapping : data.mappings)
    module_kinds.push_back(KindOfModule(mapping.path));
  for (const ProfileData::Location& location : data.locations) {
    if (location.mapping == ProfileData::kNoMapping) continue;
    for (const ProfileData::Line& line : location.lines) {
      if (kinds_[line.function] > Kind::kProgram) continue;
      kinds_[line.function] =
          std::min(kinds_[line.function], module_kinds[location.mapping]);
      // A host that has a runtime linked into it keeps its own functions.
      is_of_runtime_[line.function] =
          is_only_runtime[location.mapping] ||
          (is_runtime[location.mapping] &&
           kinds_[line.function] == Kind::kNameless);
    }
  }
}

// Of each stretch in a language's library, only the function that was called
// stays. Under a guest's frames its runtime goes too.
void OwnCode::ListFrames(uint32_t stack, std::vector<Frame>* frames) const {
  frames->clear();
  Kind best = Kind::kMarker;
  const SequenceTable::Sequence locations = data_.stacks[stack];
  for (size_t i = locations.size(); i-- > 0;) {
    const std::vector<ProfileData::Line>& lines =
        data_.locations[locations[i]].lines;
    for (size_t j = lines.size(); j-- > 0;) {
      frames->push_back({lines[j].function, false});
      best = std::max(best, kinds_[lines[j].function]);
    }
  }
  if (frames->empty()) return;
  const size_t own = FindOwn(*frames);
  bool is_in_library = true;  // Such as a thread's start.
  for (size_t i = 0; i < frames->size(); ++i) {
    Frame& frame = (*frames)[i];
    const Kind kind = kinds_[frame.function];
    if (kind == Kind::kLanguageLibrary) {
      const bool is_last = i + 1 == frames->size();
      frame.is_plumbing =
          is_in_library ||
          (IsForwarder(names_[frame.function], i < own) && !is_last &&
           (i < own || kinds_[(*frames)[i + 1].function] == kind));
      is_in_library |= !frame.is_plumbing;
    } else if (best >= Kind::kGuestLibrary && is_of_runtime_[frame.function]) {
      frame.is_plumbing = true;
      is_in_library |= i < own;
    } else if (kind != Kind::kMarker) {
      // A stripped program's entry comes before the C library's start.
      frame.is_plumbing =
          kind == Kind::kNameless && i == 0 && frames->size() > 1 &&
          names_[(*frames)[1].function].starts_with("__libc_start");
      is_in_library = frame.is_plumbing;
    }
  }
  (*frames)[own].is_plumbing = false;
}

size_t OwnCode::FindOwn(std::span<const Frame> frames) const {
  size_t own = 0;
  for (size_t i = 1; i < frames.size(); ++i) {
    if (kinds_[frames[i].function] >= kinds_[frames[own].function]) own = i;
  }
  return own;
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
  // A stripped program shows only `main`, which every program has. So say whose
  // it is.
  for (const uint32_t id : data_.stacks[stack]) {
    const ProfileData::Location& location = data_.locations[id];
    if (text == "main" && location.mapping != ProfileData::kNoMapping &&
        !location.lines.empty() && location.lines.back().function == shown[0])
      text +=
          " of " + Printable(BaseName(data_.mappings[location.mapping].path));
  }
  return text;
}

}  // namespace tickwalk::internal

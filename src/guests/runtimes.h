// The list of languages. All that the rest of tickwalk knows of one is its
// GuestRuntime.
#ifndef TICKWALK_GUESTS_RUNTIMES_H_
#define TICKWALK_GUESTS_RUNTIMES_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "base/compiler.h"

namespace tickwalk::internal {

class Guest;
class GuestFile;
class GuestMemory;
class GuestSymbols;
class GuestTable;

// How a profile shows the functions of a language.
struct GuestLanguage {
  const char* name = "";
  // The pprof mapping that holds them. Saved files rely on it, so it never
  // changes.
  const char* mapping = "";
  int hue = 0;  // On the page, from 0 to 360.
  // Many files can have a function of the same name, so names say which it is
  // in.
  bool names_file = false;
  // Whether a function belongs to the language's own library, and so is not the
  // program's.
  bool (*is_of_library)(std::string_view function,
                        std::string_view file) = nullptr;
  // A sentence on what a heap profile lacks.
  const char* unseen_heap = nullptr;
  // How the names of its collector's and its compiler's threads or functions
  // start, with `|` between them.
  std::string_view collector = {};
  std::string_view compiler = {};
  // The same for the files that hold nothing but the runtime. Views fold their
  // frames away.
  std::string_view modules = {};
};

// A runtime that keeps its frames in memory sets `symbol` and `open`. One that
// compiles ahead of time, and brings tables of its own, sets the fields after
// those.
struct GuestRuntime {
  const char* name;
  GuestLanguage language = {};

  const char* symbol = nullptr;  // Only its module exports this.
  // A version that is not known gives a Guest that says so.
  std::unique_ptr<Guest> (*open)(GuestSymbols& symbols,
                                 GuestMemory& memory) = nullptr;
  // A part of its library's path, if that is read in place and so must stay
  // loaded. It is opened once it has started a thread.
  const char* lasting_library = nullptr;
  // It does not say where its generated code is, so `Holds` accepts others'
  // too.
  bool claims_any_code = false;

  // These two recognise its programs: by the file, or by a loaded segment that
  // holds notes or data. It has its own rules for signals and stacks, so they
  // are sampled from outside.
  bool (*has_built)(const GuestFile& file) = nullptr;
  bool (*has_built_segment)(std::string_view bytes, bool is_notes) = nullptr;
  // Null if the file has no table in a known format. The file must outlive it.
  std::unique_ptr<GuestTable> (*read_table)(const GuestFile& file) = nullptr;
  const char* unknown_table_warning = nullptr;
};

#define TICKWALK_RUNTIME(runtime) extern const GuestRuntime runtime;
#include "guests/list.inc"
#undef TICKWALK_RUNTIME

// A runtime's number is its place in the list, from 0.
inline constexpr size_t kRuntimeCount =
    std::initializer_list<const char*>{
#define TICKWALK_RUNTIME(runtime) #runtime,
#include "guests/list.inc"
#undef TICKWALK_RUNTIME
    }
        .size();
// Signal-safe.
TICKWALK_CORE_PRIVATE const GuestRuntime& RuntimeAt(size_t number) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_RUNTIMES_H_

#include "guests/python/layout.h"

#include <algorithm>
#include <cstring>
#include <iterator>

namespace tickwalk::internal {
namespace {

// In the order of PythonLayout's fields. From 3.13 the three that may change
// within a version come from _Py_DebugOffsets.
constexpr PythonLayout kLayouts[] = {
    {11, 40, 0, 16, 160, 56, 32, 48, 68, 72, 184, 48, 72, 360},
    {12, 40, 0, 72, 144, 56, 0, 8, 70, 68, 192, 40, 56, 384},
    {13, 0, 0, 0, 160, 72, 0, 8, 70, 68, 200, 40, 56, 16},
    {14, 0, 0, 0, 160, 72, 0, 8, 74, 68, 208, 40, 56, 16},
    {15, 0, 0, 0, 184, 72, 0, 8, 74, 68, 208, 40, 56, 16},
};

// The start of _Py_DebugOffsets, with which _PyRuntime starts.
struct DebugOffsets {
  char cookie[8];
  uint64_t version;
  uint64_t is_free_threaded;
  uint64_t runtime_size;
  uint64_t finalizing;
  uint64_t first_interpreter;
  uint64_t interpreter_size;
  uint64_t interpreter_id;
  uint64_t interpreter_next;
  uint64_t interpreter_threads;
};

}  // namespace

std::string FindPythonLayout(GuestSymbols& symbols, GuestMemory& memory,
                             PythonLayout* layout) {
  if (kWordSize != 8) return "it is a 32-bit build";
  const uintptr_t version_address = symbols.Find("Py_Version");
  if (version_address == 0) return "it is older than 3.11";
  const uintptr_t version = memory.ReadWord(version_address);
  if (version == 0) return "its memory cannot be read";
  const auto* known =
      std::ranges::find(kLayouts, static_cast<int>(version >> 16) - 0x300,
                        &PythonLayout::minor_version);
  if (known == std::end(kLayouts))
    return "version " + std::to_string(version >> 24) + '.' +
           std::to_string(version >> 16 & 0xff) + " is not known";
  constexpr uintptr_t kCandidate = 0xc;
  if ((version >> 4 & 0xf) < kCandidate) return "it is an alpha or a beta";
  *layout = *known;

  if (layout->minor_version >= 13) {
    DebugOffsets offsets = {};
    if (!memory.Copy(symbols.Find("_PyRuntime"), &offsets, sizeof offsets) ||
        std::memcmp(offsets.cookie, "xdebugpy", sizeof offsets.cookie) != 0)
      return "it has no table of offsets";
    if (offsets.is_free_threaded != 0) return "it is a free-threaded build";
    layout->first_interpreter = static_cast<size_t>(offsets.first_interpreter);
    layout->interpreter_next = static_cast<size_t>(offsets.interpreter_next);
    layout->interpreter_threads =
        static_cast<size_t>(offsets.interpreter_threads);
  }
  // A build option that moves fields also changes this size.
  if (memory.ReadWord(symbols.Find("PyCode_Type") +
                      PythonLayout::kTypeBasicSize) !=
      layout->code_instructions)
    return "it was built with an unusual layout";
  return {};
}

}  // namespace tickwalk::internal

#include "guests/python/layout.h"

#include <algorithm>
#include <cstring>
#include <iterator>

namespace tickwalk::internal {

std::string FindPythonLayout(GuestSymbols& symbols, GuestMemory& memory,
                             PythonLayout* layout) {
  if (!kIsLp64) return "it is not a 64-bit build for Unix";
  const uintptr_t version_address = symbols.Find("Py_Version");
  if (version_address == 0) return "it is older than 3.11";
  const uintptr_t version = memory.ReadWord(version_address);
  if (version == 0) return "its memory cannot be read";
  const auto* known = std::ranges::find(kPythonLayouts, (version >> 16) - 0x300,
                                        &PythonLayout::minor_version);
  if (known == std::end(kPythonLayouts))
    return "version " + std::to_string(version >> 24) + '.' +
           std::to_string(version >> 16 & 0xff) + " is not known";
  constexpr uintptr_t kCandidate = 0xc;
  if ((version >> 4 & 0xf) < kCandidate) return "it is an alpha or a beta";
  *layout = *known;

  if (layout->minor_version >= 13) {
    const uintptr_t table = symbols.Find("_PyRuntime");
    char cookie[8];
    if (!memory.Copy(table, cookie, sizeof cookie) ||
        std::memcmp(cookie, "xdebugpy", sizeof cookie) != 0)
      return "it has no table of offsets";
    // A free-threaded build's row comes right after its version's.
    if (memory.ReadWord(table + layout->says_free_threaded) != 0) {
      if (++known == std::end(kPythonLayouts) || known->is_free_threaded == 0)
        return "it is a free-threaded build of an unknown version";
      *layout = *known;
    }
    for (uint32_t* offset :
         {&layout->first_interpreter, &layout->interpreter_next,
          &layout->interpreter_threads})
      *offset = static_cast<uint32_t>(memory.ReadWord(table + *offset));
  }
  // A build option that moves fields also changes this size.
  if (memory.ReadWord(symbols.Find("PyCode_Type") + layout->type_basic_size) !=
      layout->code_instructions)
    return "it was built with an unusual layout";
  return {};
}

}  // namespace tickwalk::internal

#ifndef TICKWALK_BASE_SOURCE_FRAME_H_
#define TICKWALK_BASE_SOURCE_FRAME_H_

#include <cstdint>
#include <string>

namespace tickwalk::internal {

// A function and a line in it. One address has several where calls were
// inlined.
struct SourceFrame {
  std::string function;  // Demangled. Empty if nothing names it.
  std::string file;
  uint32_t line = 0;
  uint32_t start_line = 0;  // The function's, if that is known.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_SOURCE_FRAME_H_

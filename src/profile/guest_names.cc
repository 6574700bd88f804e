#include "profile/guest_names.h"

#include <algorithm>

namespace tickwalk::internal {

std::vector<SymbolReader::SourceFrame> DescribeGuestCode(
    const CodeDescription& code, uintptr_t offset) {
  const auto after =
      std::partition_point(code.positions.begin(), code.positions.end(),
                           [offset](const SourcePosition& position) {
                             return position.offset <= offset;
                           });
  const SourcePosition position =
      after != code.positions.begin() ? after[-1] : SourcePosition();
  std::vector<SymbolReader::SourceFrame> frames;
  uint32_t line = position.line;
  for (int index = position.inlined; index >= 0;) {
    const InlinedFunction& inlined = code.inlined[static_cast<size_t>(index)];
    frames.push_back({inlined.name, inlined.file, line});
    line = inlined.call_line;
    index = inlined.caller;
  }
  frames.push_back({code.name, code.file, line});
  return frames;
}

}  // namespace tickwalk::internal

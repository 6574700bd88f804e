#include "base/address.h"
#include "guests/go/table.h"

namespace tickwalk::internal {
namespace {

// Go's linker leaves a note whose owner is "Go", unless it is told to leave the
// build id out. It always puts its build information among the first data.
bool IsGoSegment(std::string_view bytes, bool is_notes) {
  using namespace std::string_view_literals;
  // The note's type is 4, and comes just before the owner.
  if (is_notes) return bytes.find("\4\0\0\0Go\0\0"sv) != std::string_view::npos;
  constexpr size_t kMaxSearched = 4 << 20;
  constexpr size_t kAlignment = 16;
  const uintptr_t start = ToAddress(bytes.data());
  for (size_t at = AlignUp(start, kAlignment) - start;
       at < std::min(bytes.size(), kMaxSearched); at += kAlignment) {
    if (bytes[at] == '\xff' &&
        bytes.substr(at + 1).starts_with(" Go buildinf:"))
      return true;
  }
  return false;
}

}  // namespace

constinit const GuestRuntime kGo = {
    .name = "Go",
    .has_built = IsGoProgram,
    .has_built_segment = IsGoSegment,
    .read_table = GoTable::Read,
    .unknown_table_warning =
        "its table of Go functions is not in a format that tickwalk knows, so "
        "names, inlined functions or callers may be missing. The formats of Go "
        "1.18 to 1.27 are known"};

}  // namespace tickwalk::internal

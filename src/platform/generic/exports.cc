#include "platform/exports.h"

#include "base/address.h"
#include "platform/dynamic_library.h"

namespace tickwalk::internal {

// Here only the program's own names are found.
std::vector<Export> FindExports(std::span<const char* const> names,
                                uintptr_t /*within*/) {
  std::vector<Export> found;
  for (size_t i = 0; i < names.size(); ++i) {
    if (void* address = names[i] != nullptr
                            ? FindLibrarySymbol(nullptr, names[i])
                            : nullptr)
      found.push_back({i, ToAddress(address), 0});
  }
  return found;
}

uint64_t LoaderVersion() { return 1; }

}  // namespace tickwalk::internal

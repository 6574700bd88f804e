// For a system on which tickwalk loads no library.
#include "platform/dynamic_library.h"

namespace tickwalk::internal {

Status LoadPrivateLibrary(const char* name, void** /*library*/) {
  return {StatusCode::kUnsupported,
          std::string("cannot load ") + name + " on this system"};
}
void* FindLibrarySymbol(void* /*library*/, const char* /*name*/) noexcept {
  return nullptr;
}

}  // namespace tickwalk::internal

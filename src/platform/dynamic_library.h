#ifndef TICKWALK_PLATFORM_DYNAMIC_LIBRARY_H_
#define TICKWALK_PLATFORM_DYNAMIC_LIBRARY_H_

#include "base/compiler.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Loads a library for good, without adding its symbols to the host's.
TICKWALK_CORE_PRIVATE Status LoadPrivateLibrary(const char* name,
                                                void** library);
TICKWALK_CORE_PRIVATE void* FindLibrarySymbol(void* library,
                                              const char* name) noexcept;

// Keeps the library that tickwalk is linked into from being unloaded, once the
// system holds pointers to its code.
void PinOwnModule() noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_DYNAMIC_LIBRARY_H_

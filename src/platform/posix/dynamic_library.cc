#include "platform/dynamic_library.h"

#include <dlfcn.h>

#include <atomic>
#include <string>

// Older OpenBSD lacks this. Its loader knows a loaded file by its inode, so it
// makes no second copy without the flag either.
#ifndef RTLD_NOLOAD
#define RTLD_NOLOAD 0
#endif

namespace tickwalk::internal {
namespace {

// Looked up, because naming dlopen makes every static link print a warning.
void* Open(const char* name, int flags) {
  const auto open = reinterpret_cast<void* (*)(const char*, int)>(
      dlsym(RTLD_DEFAULT, "dlopen"));
  return open != nullptr ? open(name, flags) : nullptr;
}

}  // namespace

Status LoadPrivateLibrary(const char* name, void** library) {
  *library = Open(name, RTLD_NOW | RTLD_LOCAL);
  if (*library != nullptr) return {};
  const char* cause = dlerror();
  return {StatusCode::kUnsupported,
          std::string("cannot load ") + name + ": " +
              (cause != nullptr ? cause : "the program is static")};
}

void* FindLibrarySymbol(void* library, const char* name) noexcept {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) dlerror();  // The error is not the host's to find.
  return symbol;
}

void PinOwnModule() noexcept {
  static constinit std::atomic<bool> pinned{false};
  Dl_info info = {};
  if (pinned.exchange(true) || dladdr(&pinned, &info) == 0) return;
  // This fails for the executable, which needs no pin: leave no error behind.
  if (Open(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) == nullptr) dlerror();
}

}  // namespace tickwalk::internal

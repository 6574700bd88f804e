// libdebuginfod is loaded only on request, as elfutils' own tools do it, since
// it brings an HTTP client and its libraries into the process.
#include "symbols/elf/debuginfod.h"

#include <cstdlib>
#include <memory>

#include "platform/dynamic_library.h"
#include "platform/posix/descriptor.h"

namespace tickwalk::internal {

std::optional<std::string> FetchDebugFile(std::string_view build_id) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0') return "";
  void* library = nullptr;
  if (!LoadPrivateLibrary("libdebuginfod.so.1", &library).ok())
    return std::nullopt;
  const auto begin = reinterpret_cast<void* (*)()>(
      FindLibrarySymbol(library, "debuginfod_begin"));
  const auto end = reinterpret_cast<void (*)(void*)>(
      FindLibrarySymbol(library, "debuginfod_end"));
  const auto find = reinterpret_cast<int (*)(void*, const char*, int, char**)>(
      FindLibrarySymbol(library, "debuginfod_find_debuginfo"));
  const std::unique_ptr<void, void (*)(void*)> client(begin(), end);
  if (!client) throw std::bad_alloc();
  char* path = nullptr;
  const Descriptor file(find(client.get(), build_id.data(),
                             static_cast<int>(build_id.size()), &path));
  const std::unique_ptr<char, void (*)(void*)> owner(path, std::free);
  return file && path != nullptr ? path : "";
}

}  // namespace tickwalk::internal

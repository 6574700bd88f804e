#include "platform/elf/loader.h"

#include <link.h>

#include <exception>
#include <mutex>
#include <utility>

#include "base/hash.h"
#include "platform/thread.h"

namespace tickwalk::internal {
namespace {

// fork does not reset the lock that dl_iterate_phdr holds, so a child forked
// during a listing would hang in its first dlopen. This makes fork wait.
constinit std::mutex listing;

[[gnu::constructor(101)]] void KeepForkOutOfListings() {
  CallAroundFork([] { listing.lock(); }, [] { listing.unlock(); });
}

// Stops when `visit` returns false.
template <typename Visitor>
void Iterate(Visitor visit) {
  struct Call {
    Visitor& visit;
    std::exception_ptr error;
  } call = {visit, nullptr};
  const std::lock_guard lock(listing);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t size, void* data) {
        // Not every loader unlocks when an exception passes through it.
        auto& state = *static_cast<Call*>(data);
        try {
          return state.visit(*info, size) ? 0 : 1;
        } catch (...) {
          state.error = std::current_exception();
          return 1;
        }
      },
      &call);
  if (call.error) std::rethrow_exception(call.error);
}

}  // namespace

void ForEachLoadedImage(
    const std::function<void(const ElfImage&, const char* name)>& visit) {
  // Android lists its linker before the program. So the first entry is put off
  // if it is the loader, which is never unloaded.
  const uintptr_t loader_base = QueryProcessStart().loader_base;
  ElfImage loader;
  const char* loader_name = nullptr;
  bool is_first = true;
  Iterate([&](const dl_phdr_info& info, size_t /*size*/) {
    const ElfImage image =
        ReadListedImage(info.dlpi_addr, info.dlpi_phdr, info.dlpi_phnum);
    const char* name = info.dlpi_name != nullptr ? info.dlpi_name : "";
    if (std::exchange(is_first, false) && loader_base != 0 &&
        image.module.base == loader_base) {
      loader = image;
      loader_name = name;
    } else {
      visit(image, name);
    }
    return true;
  });
  if (loader_name != nullptr) visit(loader, loader_name);
}

uint64_t LoaderVersion() {
  uint64_t version = 1;
  Iterate([&](const auto& info, size_t size) {
    if constexpr (requires { info.dlpi_subs; }) {
      if (size >= ToAddress(&info.dlpi_subs + 1) - ToAddress(&info)) {
        version += info.dlpi_adds + info.dlpi_subs;
        return false;
      }
    }
    // This loader keeps no count.
    version =
        MixHash(MixHash(version, info.dlpi_addr), ToAddress(info.dlpi_name)) |
        1;
    return true;
  });
  return version;
}

}  // namespace tickwalk::internal

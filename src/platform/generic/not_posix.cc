// For a system with no signals, dlopen or MemorySanitizer.
#include "platform/dynamic_library.h"
#include "platform/interrupt.h"
#include "platform/memory.h"
#include "platform/signal_stack.h"

namespace tickwalk::internal {

Status LoadPrivateLibrary(const char* name, void** /*library*/) {
  return {StatusCode::kUnsupported,
          std::string("cannot load ") + name + " on this system"};
}
void* FindLibrarySymbol(void* /*library*/, const char* /*name*/) noexcept {
  return nullptr;
}

void MarkInitialized(const void* /*begin*/, size_t /*size*/) noexcept {}

void AllowFaults(bool /*is_allowed*/) noexcept {}
bool IsBlockedHere(int /*signal*/) noexcept { return false; }
bool InterruptsWakeThreads() noexcept { return false; }

AddressRange AttachSignalStack() noexcept { return {}; }
void DetachSignalStack(AddressRange /*stack*/) noexcept {}
bool HasRoomForWalk(AddressRange /*own*/, const void* /*context*/,
                    bool /*has_guest*/) noexcept {
  return true;
}

}  // namespace tickwalk::internal

#include "guests/own_guest.h"

#include <atomic>

#include "platform/dynamic_library.h"
#include "platform/memory.h"
#include "tickwalk/stack_sample.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {
namespace {

constinit std::atomic<Guest*> own_guest{nullptr};

class OwnSymbols final : public GuestSymbols {
 public:
  uintptr_t Find(const char* name) override {
    return ToAddress(FindLibrarySymbol(nullptr, name));
  }
  AddressRange CodeAround(uintptr_t function) override {
    IndexedModule storage;
    const IndexedModule* module =
        AddressSpace::Own().FindModule(function, &storage);
    return module != nullptr ? module->code : AddressRange();
  }
};

class OwnMemory final : public GuestMemory {
 public:
  explicit OwnMemory(bool is_interrupted) : is_interrupted_(is_interrupted) {}

  bool Copy(uintptr_t from, void* to, size_t size) noexcept override {
    return CopyWithoutFault(from, to, size);
  }

  // What an interrupted thread holds cannot be freed before its handler
  // returns, so each page is probed once and then read in place.
  bool CopyHeld(uintptr_t from, void* to, size_t size) noexcept override {
    if (!is_interrupted_) return Copy(from, to, size);
    for (size_t i = 0; i < size; ++i) {
      if ((i == 0 || (from + i) % kMinPageSize == 0) && !Probe(from + i))
        return false;
      static_cast<uint8_t*>(to)[i] = LoadForeign<uint8_t>(from + i);
    }
    return true;
  }

 private:
  bool Probe(uintptr_t address) {
    const uintptr_t page = address / kMinPageSize;
    uintptr_t& known = readable_pages_[page % std::size(readable_pages_)];
    if (page == 0 || (known != page && !IsReadable(address))) return false;
    known = page;
    return true;
  }

  const bool is_interrupted_;
  uintptr_t readable_pages_[16] = {};
};

}  // namespace

void FindOwnGuest() {
  OwnSymbols symbols;
  if (OwnGuest() != nullptr || !HasGuest(symbols) ||
      !PrepareUnwinder(Unwinder::kAuto).ok())
    return;
  OwnMemory memory(/*is_interrupted=*/false);
  Guest* found = FindGuest(symbols, memory).release();
  // Release and acquire, so that a handler sees the whole object.
  if (Guest* none = nullptr; !own_guest.compare_exchange_strong(none, found))
    delete found;
}

Guest* OwnGuest() noexcept { return own_guest.load(std::memory_order_acquire); }

size_t ReadOwnGuestFrames(Guest& guest, const NativeStack& stack,
                          bool is_interrupted, std::span<char> room) noexcept {
  OwnMemory memory(is_interrupted);
  GuestFrameWriter out(room);
  guest.ReadFrames(memory, stack, out);
  return out.size();
}

}  // namespace tickwalk::internal

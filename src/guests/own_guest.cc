#include "guests/own_guest.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string>

#include "base/compiler.h"
#include "base/hash.h"
#include "platform/context.h"
#include "platform/dynamic_library.h"
#include "platform/memory.h"
#include "tickwalk/stack_sample.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {
namespace {

// Stored with release and loaded with acquire, so that a handler sees whole
// objects.
constinit std::atomic<Guest*> own_guests[kRuntimeCount] = {};

class OwnSymbols final : public GuestSymbols {
 public:
  // Null stands for all global symbols.
  explicit OwnSymbols(void* library) : library_(library) {}

  uintptr_t Find(const char* name) override {
    return ToAddress(FindLibrarySymbol(library_, name));
  }
  AddressRange CodeAround(uintptr_t function) override {
    IndexedModule storage;
    const IndexedModule* module =
        AddressSpace::Own().FindModule(function, &storage);
    return module != nullptr ? module->code : AddressRange();
  }
  AddressRange UncoveredCodeAround(uintptr_t function) override {
    const IndexedModule* module =
        AddressSpace::Own().permanent_modules.Find(function);
    return module != nullptr ? module->LongestUncoveredCode() : AddressRange();
  }

 private:
  void* const library_;
};

void CopyInPlace(uintptr_t from, void* to, size_t size) {
  auto* out = static_cast<uint8_t*>(to);
  for (const uintptr_t end = from + size; from != end;) {
    if (from % kWordSize == 0 && end - from >= kWordSize) {
      const uintptr_t word = LoadForeign(from);
      std::memcpy(out, &word, kWordSize);
      from += kWordSize;
      out += kWordSize;
    } else {
      *out++ = LoadForeign<uint8_t>(from++);
    }
  }
}

// For a thread that may run on, so that nothing is held.
class OwnMemory : public GuestMemory {
 public:
  virtual ~OwnMemory() = default;
  bool Copy(uintptr_t from, void* to, size_t size) noexcept final {
    return CopyWithoutFault(from, to, size);
  }
  bool CopyPermanent(uintptr_t from, void* to, size_t size) noexcept final {
    CopyInPlace(from, to, size);
    return true;
  }
};

// What an interrupted thread holds cannot be freed before its handler returns,
// so each page is probed once and then read in place.
class HeldMemory final : public OwnMemory {
 public:
  bool CopyHeld(uintptr_t from, void* to, size_t size) noexcept override {
    if (from < kMinPageSize || from + size < from) return false;
    for (uintptr_t page = from / kMinPageSize;
         page <= (from + size - 1) / kMinPageSize; ++page) {
      // Protection keys hide a JIT's code from a handler, but not from a copy.
      if (!Probe(page)) return Copy(from, to, size);
    }
    CopyInPlace(from, to, size);
    return true;
  }

 private:
  // Probes are most of a guest's cost. With four places for each page, those
  // that every frame needs seldom push each other out.
  bool Probe(uintptr_t page) {
    auto& places =
        readable_pages_[MixHash(0, page) % std::size(readable_pages_)];
    if (std::ranges::find(places, page) != std::end(places)) return true;
    if (!IsReadable(page * kMinPageSize)) return false;
    std::shift_right(std::begin(places), std::end(places), 1);
    places[0] = page;
    return true;
  }

  uintptr_t readable_pages_[32][4] = {};
};

class OwnRuntimeCode final : public RuntimeCode {
 public:
  bool Holds(uintptr_t address, bool is_in_file) noexcept override {
    OwnMemory memory;
    return OwnGuests().Holds(memory, address, is_in_file);
  }
  std::optional<RuntimeStep> StepOut(const Frame& frame, bool is_innermost,
                                     StackReader& stack) noexcept override {
    OwnMemory memory;
    return OwnGuests().StepOut(memory, frame, is_innermost, stack);
  }
};

constinit OwnRuntimeCode runtime_code;

bool FindGuestIn(void* library, size_t number) {
  OwnSymbols symbols(library);
  if (own_guests[number].load() != nullptr || !symbols.HasRuntime(number) ||
      !PrepareUnwinder(Unwinder::kAuto).ok())
    return false;
  HeldMemory memory;  // Only the runtime's own module counts as held here.
  std::unique_ptr<Guest> found = RuntimeAt(number).open(symbols, memory);
  if (Guest* none = nullptr;
      !own_guests[number].compare_exchange_strong(none, found.get()))
    return false;
  own_runtime_code.store(&runtime_code, std::memory_order_release);
  found.release()->PrepareOwnProcess();
  return true;
}

}  // namespace

GuestList OwnGuests() noexcept {
  GuestList list;
  for (size_t number = 0; number < kRuntimeCount; ++number)
    list.by_runtime[number] =
        own_guests[number].load(std::memory_order_acquire);
  return list;
}

void FindOwnGuests() {
  for (size_t number = 0; number < kRuntimeCount; ++number)
    FindGuestIn(nullptr, number);
}

bool FindOwnGuestAround(uintptr_t thread_routine) {
  if (AddressSpace::Own().permanent_modules.Find(thread_routine) != nullptr)
    return false;
  const auto note = std::make_unique<ModuleNote>();
  if (!DescribeUnloadableModule(thread_routine, note.get())) return false;
  const std::string path(note->path, note->path_size);
  for (size_t number = 0; number < kRuntimeCount; ++number) {
    const char* ending = RuntimeAt(number).late_library;
    if (void* library = nullptr;
        ending != nullptr && path.ends_with(ending) &&
        own_guests[number].load() == nullptr &&
        LoadPrivateLibrary(path.c_str(), &library).ok())
      return FindGuestIn(library, number);
  }
  return false;
}

TICKWALK_HOT bool HasOwnGuests() noexcept {
  return own_runtime_code.load(std::memory_order_acquire) != nullptr;
}

size_t ReadOwnGuestFrames(NativeStack stack, const RegisterState* interrupted,
                          std::span<char> room) noexcept {
  RegisterFile registers;
  if (interrupted != nullptr && interrupted->context != nullptr) {
    ReadContext(interrupted->context, &registers);
    stack.registers = &registers;
  }
  HeldMemory held;
  OwnMemory unheld;
  return OwnGuests().ReadFrames(interrupted != nullptr ? held : unheld, stack,
                                room);
}

}  // namespace tickwalk::internal

#include "guests/own_guest.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <string>

#include "base/compiler.h"
#include "base/guarded_call.h"
#include "base/hash.h"
#include "platform/context.h"
#include "platform/dynamic_library.h"
#include "platform/exports.h"
#include "platform/fork_local.h"
#include "platform/memory.h"
#include "tickwalk/stack_sample.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {
namespace {

// One is never destroyed, since a handler may still be using it.
struct OwnGuest {
  size_t runtime;
  Export symbol;
  uintptr_t identity;  // Of its module.
  std::unique_ptr<Guest> guest;
};

// Stored with release and loaded with acquire, so that a handler sees whole
// objects. The mutex is only for those who store.
constinit std::atomic<const OwnGuest*> own_guests[GuestList::kCapacity] = {};
constinit Immortal<ForkLocal<std::mutex>> changing_guests;

class OwnSymbols final : public ModuleSymbols {
 public:
  // The program can have its own copy of a library's variable, which only the
  // loader finds.
  OwnSymbols(const char* name, const Export& symbol)
      : code_(symbol.code),
        is_global_(
            AddressSpace::Own().permanent_modules.Find(code_) != nullptr &&
            ToAddress(FindLibrarySymbol(nullptr, name)) == symbol.address) {}

  uintptr_t Find(const char* name) override {
    const std::vector<Export> found = FindExports({&name, 1}, code_);
    return found.empty() ? 0
           : is_global_  ? ToAddress(FindLibrarySymbol(nullptr, name))
                         : found[0].address;
  }

 private:
  const IndexedModule* ModuleAround(uintptr_t address) override {
    return AddressSpace::Own().FindModule(address, &storage_);
  }

  const uintptr_t code_;
  const bool is_global_;
  IndexedModule storage_;
};

// For a thread that may run on, so that nothing is held.
class OwnMemory : public GuestMemory {
 public:
  virtual ~OwnMemory() = default;
  bool Copy(uintptr_t from, void* to, size_t size) noexcept final {
    return CopyWithoutFault(from, to, size);
  }
  bool CopyPermanent(uintptr_t from, void* to, size_t size) noexcept final {
    CopyForeign(from, to, size);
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
      if (page != last_page_ && !Probe(page)) return Copy(from, to, size);
      last_page_ = page;
    }
    CopyForeign(from, to, size);
    return true;
  }

 private:
  // A probe is a system call. With four places for each page, those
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
  uintptr_t last_page_ = 0;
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

uintptr_t IdentityAt(uintptr_t code) {
  IndexedModule storage;
  const IndexedModule* module = AddressSpace::Own().FindModule(code, &storage);
  return module != nullptr ? module->identity : 0;
}

bool IsKnown(const Export& symbol) {
  return std::ranges::any_of(
      own_guests, [&symbol](const std::atomic<const OwnGuest*>& slot) {
        const OwnGuest* known = slot.load();
        return known != nullptr && known->symbol.address == symbol.address;
      });
}

// Another library may now lie where one was.
void ForgetUnloadedGuests() {
  for (std::atomic<const OwnGuest*>& slot : own_guests) {
    if (const OwnGuest* known = slot.load();
        known != nullptr && IdentityAt(known->symbol.code) != known->identity)
      slot.compare_exchange_strong(known, nullptr);
  }
}

bool Open(const Export& symbol) {
  const GuestRuntime& runtime = RuntimeAt(symbol.name);
  OwnSymbols symbols(runtime.symbol, symbol);
  HeldMemory held;  // Only the runtime's own module counts as held here.
  OwnMemory unheld;
  auto found = std::make_unique<OwnGuest>(OwnGuest{
      symbol.name, symbol, IdentityAt(symbol.code),
      runtime.open(symbols,
                   runtime.lasting_library != nullptr ? held : unheld)});
  const std::lock_guard lock(changing_guests.value.Get());
  if (IsKnown(symbol)) return false;
  for (std::atomic<const OwnGuest*>& slot : own_guests) {
    if (slot.load() != nullptr) continue;
    found->guest->PrepareOwnProcess();
    slot.store(found.release(), std::memory_order_release);
    own_runtime_code.store(&runtime_code, std::memory_order_release);
    return true;
  }
  return false;
}

// Empty for a module that cannot be unloaded.
std::string PathOfLibraryAt(uintptr_t code) {
  const auto note = std::make_unique<ModuleNote>();
  return AddressSpace::Own().permanent_modules.Find(code) == nullptr &&
                 DescribeUnloadableModule(code, note.get())
             ? std::string(note->path, note->path_size)
             : "";
}

// Loading it again also waits until its constructors have run.
bool KeepLoaded(uintptr_t code) {
  const std::string path = PathOfLibraryAt(code);
  void* library = nullptr;
  return path.empty() || LoadPrivateLibrary(path.c_str(), &library).ok();
}

// The loader lists a library a moment before its tables can be found.
enum class Search : uint8_t { kNothingNew, kFound, kTooEarly };

Search FindGuests(uintptr_t within, bool is_constructed) {
  const char* names[kRuntimeCount];
  for (size_t number = 0; number < kRuntimeCount; ++number)
    names[number] = RuntimeAt(number).symbol;
  ForgetUnloadedGuests();
  Search result = Search::kNothingNew;
  for (const Export& symbol : FindExports(names, within)) {
    if (IsKnown(symbol) || !PrepareUnwinder(Unwinder::kAuto).ok()) continue;
    if (IndexedModule storage;
        symbol.code != 0 &&
        AddressSpace::Own().FindModule(symbol.code, &storage) == nullptr)
      return Search::kTooEarly;
    const bool must_last = RuntimeAt(symbol.name).lasting_library != nullptr;
    if ((!must_last || (is_constructed && KeepLoaded(symbol.code))) &&
        Open(symbol))
      result = Search::kFound;
  }
  return result;
}

}  // namespace

GuestList OwnGuests() noexcept {
  GuestList list;
  for (const std::atomic<const OwnGuest*>& slot : own_guests) {
    if (const OwnGuest* known = slot.load(std::memory_order_acquire))
      list.Add({known->runtime, known->guest.get()});
  }
  return list;
}

void FindOwnGuests() {
  static constinit std::atomic<uintptr_t> version_seen{0};
  const auto version = static_cast<uintptr_t>(LoaderVersion());
  if (version_seen.load() != version &&
      FindGuests(/*within=*/0, /*is_constructed=*/true) != Search::kTooEarly)
    version_seen.store(version);
}

void FindOwnGuestsInNewLibrary(uintptr_t code) {
  FindGuests(code, /*is_constructed=*/false);
}

bool FindOwnGuestAround(uintptr_t thread_routine) {
  const std::string path = PathOfLibraryAt(thread_routine);
  for (size_t number = 0; number < kRuntimeCount; ++number) {
    if (const char* part = RuntimeAt(number).lasting_library;
        part != nullptr && path.find(part) != std::string::npos)
      return FindGuests(thread_routine, /*is_constructed=*/true) ==
             Search::kFound;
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

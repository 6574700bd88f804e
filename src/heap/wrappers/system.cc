// What the tracker needs of the system, since the core is not in this library.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "heap/wrappers/next.h"
#include "platform/elf/elf_types.h"
#include "platform/memory.h"
#include "platform/thread.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

// The first and last address of the module that holds `address`.
AddressRange ModuleAround(uintptr_t address) {
  AddressRange found = {address, 0};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* data) {
        AddressRange range = {UINTPTR_MAX, 0};
        for (const auto& segment :
             std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD) continue;
          const uintptr_t begin = module->dlpi_addr + segment.p_vaddr;
          range = {std::min(range.begin, begin),
                   std::max<uintptr_t>(range.end, begin + segment.p_memsz)};
        }
        auto& result = *static_cast<AddressRange*>(data);
        if (result.begin < range.begin || result.begin >= range.end) return 0;
        result = range;
        return 1;
      },
      &found);
  return found;
}

// The end is stored last, with release.
constinit std::atomic<uintptr_t> allocator_begin{0};
constinit std::atomic<uintptr_t> allocator_end{0};

void* FindIn(void* library, const char* name) {
  const int saved_errno = errno;
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) dlerror();
  errno = saved_errno;
  return symbol;
}

void* OpenModuleAt(uintptr_t address) {
  Dl_info module = {};
  return dladdr(ToPointer(address), &module) != 0
             ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
             : nullptr;
}

}  // namespace

void* FindNext(const char* name) noexcept { return FindIn(RTLD_NEXT, name); }

// The library that has the symbol is kept loaded, and the caller's is not.
void* FindForCaller(const char* name, uintptr_t caller) noexcept {
  void* library = OpenModuleAt(caller);
  if (library == nullptr) return dlerror(), nullptr;
  void* symbol = FindIn(library, name);
  if (ModuleAround(ToAddress(&allocator_begin)).Contains(ToAddress(symbol)))
    symbol = nullptr;
  if (symbol != nullptr) OpenModuleAt(ToAddress(symbol));
  dlclose(library);
  return symbol;
}

// Before the constructor has run, nobody listens.
bool IsInAllocator(uintptr_t address) noexcept {
  return address < allocator_end.load(std::memory_order_acquire) &&
         address >= allocator_begin.load(std::memory_order_relaxed);
}

[[gnu::constructor(101)]] void FindAllocator() noexcept {
  const AddressRange range = ModuleAround(ToAddress(FindNext("malloc")));
  allocator_begin.store(range.begin, std::memory_order_relaxed);
  allocator_end.store(range.end, std::memory_order_release);
}

bool IsInLoader(uintptr_t address) noexcept {
  const uintptr_t base = getauxval(AT_BASE);
  if (base == 0) return false;
  const auto& header = *ToPointer<const ElfHeader>(base);
  return std::ranges::any_of(
      std::span(ToPointer<const ElfSegment>(base + header.e_phoff),
                header.e_phnum),
      [offset = address - base](const ElfSegment& segment) {
        return segment.p_type == PT_LOAD &&
               offset - segment.p_vaddr < segment.p_memsz;
      });
}

void ForgetBlock(const void* block) noexcept { NoteFreed(TakeBlock(block)); }

void MarkInitialized(const void* /*begin*/, size_t /*size*/) noexcept {}

void CallAroundFork(void (*before)(), void (*after)()) noexcept {
  pthread_atfork(before, after, after);
}

uint64_t CurrentProcessId() noexcept { return static_cast<uint64_t>(getpid()); }

}  // namespace tickwalk::internal

// Finds modules that were loaded after start-up. glibc 2.35 and later can say
// where one begins without a lock. Elsewhere RefreshModules lists the starts.
// Either answer is only a hint, to be checked against the header found there,
// so a stale or half-written list can hide a module but never mislead.
#include <algorithm>
#include <mutex>
#include <vector>

#include "base/node_table.h"
#include "platform/elf/loader.h"
#include "platform/elf/lock_free_lookup.h"
#include "platform/modules.h"
#include "tickwalk/registration.h"

namespace tickwalk {
namespace internal {
namespace {

constexpr size_t kMaxListed = 4096;

constinit AtomicWord starts[kMaxListed];  // Rising.
constinit AtomicWord start_count{0};
constinit AtomicWord listed_version{0};

uintptr_t FindListedStart(uintptr_t pc) {
  const AtomicWord* after = std::partition_point(
      starts, starts + start_count.load(std::memory_order_acquire),
      [pc](const AtomicWord& start) {
        return start.load(std::memory_order_relaxed) <= pc;
      });
  return after == starts ? 0 : after[-1].load(std::memory_order_relaxed);
}

void ListStarts() {
  // Two racing calls may mix their lists. Each then looks again, until it has
  // written the newest one.
  auto version = static_cast<uintptr_t>(LoaderVersion());
  while (version != listed_version.load()) {
    std::vector<uintptr_t> bases;
    ForEachLoadedImage([&](const ElfImage& image, const char*) {
      bases.push_back(image.module.base);
    });
    std::sort(bases.begin(), bases.end());
    const size_t count = std::min(bases.size(), kMaxListed);
    for (size_t i = 0; i < count; ++i)
      starts[i].store(bases[i], std::memory_order_relaxed);
    start_count.store(count, std::memory_order_release);
    listed_version.store(version);
    version = static_cast<uintptr_t>(LoaderVersion());
  }
}

}  // namespace

bool FindUnloadableModule(uintptr_t pc, Module* module) noexcept {
  const uintptr_t start =
      HasLockFreeLookup() ? LookUpModuleStart(pc) : FindListedStart(pc);
  return start != 0 && ReadUnloadableImage(start, module) &&
         module->code.Contains(pc);
}

}  // namespace internal

void RefreshModules() noexcept {
  try {
    if (!internal::HasLockFreeLookup()) internal::ListStarts();
  } catch (const std::exception&) {
    // Without memory the older list stays, and the next call tries again.
  }
}

}  // namespace tickwalk

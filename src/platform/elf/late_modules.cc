// Finds modules that were loaded after start-up. glibc 2.35 and later can say
// where one begins without a lock. Elsewhere RefreshModules lists the starts.
// Either answer is only a hint, to be checked against the header found there,
// so a stale or half-written list can hide a module but never mislead.
#include <algorithm>
#include <span>
#include <vector>

#include "base/node_table.h"
#include "platform/elf/loader.h"
#include "platform/elf/lock_free_lookup.h"
#include "platform/memory.h"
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

// Returns its length, or 0.
size_t CopyString(uintptr_t from, std::span<char> to) {
  for (size_t size = 0; size < to.size();) {
    const size_t piece = std::min<size_t>(
        to.size() - size, kMinPageSize - (from + size) % kMinPageSize);
    if (!CopyWithoutFault(from + size, &to[size], piece)) return 0;
    for (const size_t end = size + piece; size < end; ++size) {
      if (to[size] == '\0') return size;
    }
  }
  return 0;
}

}  // namespace

bool FindUnloadableModule(uintptr_t pc, Module* module) noexcept {
  const uintptr_t start =
      HasLockFreeLookup() ? LookUpModule(pc).start : FindListedStart(pc);
  ElfImage image;
  if (start == 0 || !ReadUnloadableImage(start, &image)) return false;
  *module = image.module;
  return module->code.Contains(pc);
}

bool DescribeUnloadableModule(uintptr_t pc, ModuleNote* note) noexcept {
  const FoundModule found =
      HasLockFreeLookup() ? LookUpModule(pc) : FoundModule();
  ElfImage image;
  uintptr_t name = 0;  // l_name is the second word of a link_map.
  if (found.start == 0 || !ReadUnloadableImage(found.start, &image) ||
      !CopyWithoutFault(found.link_map + kWordSize, &name, sizeof name))
    return false;
  note->identity = image.module.identity;
  note->code_begin = image.module.code.begin;
  note->code_end = image.module.code.end;
  note->code_file_offset = image.code_file_offset;
  note->build_id_size =
      std::min<size_t>(image.build_id.size(), sizeof note->build_id);
  note->path_size = CopyString(name, note->path);
  return note->path_size != 0 &&
         CopyWithoutFault(image.build_id.begin, note->build_id,
                          note->build_id_size);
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

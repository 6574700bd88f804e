// Finds modules that were loaded after start-up. glibc 2.35 and later can say
// where one begins without a lock. Elsewhere RefreshModules lists the starts,
// and on Linux a walk that meets an unknown address reads the loader's own list
// through fault-free copies. Each answer is only a hint, to be checked against
// the header found there, so a stale or half-written list can hide a module but
// never mislead.
#include <algorithm>
#include <span>
#include <vector>

#include "base/clock.h"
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

struct StartList {
  // The highest start at or below `pc`, or 0.
  uintptr_t Find(uintptr_t pc) const {
    uintptr_t best = 0;
    for (const AtomicWord& word :
         std::span(starts, count.load(std::memory_order_acquire))) {
      const uintptr_t start = word.load(std::memory_order_relaxed);
      if (start <= pc) best = std::max(best, start);
    }
    return best;
  }

  AtomicWord starts[kMaxListed] = {};
  AtomicWord count{0};
};

constinit StartList listed;   // By RefreshModules.
constinit StartList scanned;  // By walks.
constinit AtomicWord listed_version{0};
constinit AtomicWord first_link{0};
// In microseconds, which may wrap around.
constinit AtomicWord last_scan{0};
constinit AtomicWord scan_pause{0};

// The head of a link_map, which is the same in every loader.
struct Link {
  uintptr_t bias;  // For nearly every library, this is also its start.
  uintptr_t name;
  uintptr_t dynamic;
  uintptr_t next;
};

// Stops when `visit` returns true.
template <typename Visitor>
bool FindLink(Visitor visit) {
  Link link = {.bias = 0,
               .name = 0,
               .dynamic = 0,
               .next = first_link.load(std::memory_order_relaxed)};
  for (size_t i = 0; i < kMaxListed && link.next != 0 &&
                     CopyWithoutFault(link.next, &link, sizeof link);
       ++i) {
    if (visit(link)) return true;
  }
  return false;
}

uintptr_t Microseconds() {
  return static_cast<uintptr_t>(Clock::now().time_since_epoch() /
                                std::chrono::microseconds(1));
}

// Generated code is in no module, so every walk through it asks for a scan.
// Pausing between scans keeps them to 0.5% of a CPU.
TICKWALK_NOINLINE bool ScanLinks() {
  const uintptr_t start = Microseconds();
  uintptr_t last = last_scan.load();
  if (start - last < scan_pause.load() ||
      !last_scan.compare_exchange_strong(last, start))
    return false;
  size_t count = 0;
  FindLink([&count](const Link& link) {
    scanned.starts[count++].store(link.bias, std::memory_order_relaxed);
    return false;
  });
  scanned.count.store(count, std::memory_order_release);
  // The limit is for a thread that lost its CPU in the middle.
  scan_pause.store(
      std::min<uintptr_t>(200 * (Microseconds() - start), 100'000));
  return count != 0;
}

bool ReadImageAt(uintptr_t start, uintptr_t pc, Module* module,
                 ElfDetails* image) {
  *module = {};
  *image = {};
  return start != 0 && ReadUnloadableImage(start, module, image) &&
         module->code.Contains(pc);
}

bool FindImage(uintptr_t pc, Module* module, ElfDetails* image) {
  if (HasLockFreeLookup())
    return ReadImageAt(LookUpModule(pc).start, pc, module, image);
  const uintptr_t start = listed.Find(pc);
  const uintptr_t other = scanned.Find(pc);
  return ReadImageAt(std::max(start, other), pc, module, image) ||
         (start != other &&
          ReadImageAt(std::min(start, other), pc, module, image)) ||
         (ScanLinks() && ReadImageAt(scanned.Find(pc), pc, module, image));
}

// Where the loader keeps the library's path, or 0.
uintptr_t FindName(uintptr_t pc, uintptr_t bias) {
  Link found = {};
  if (HasLockFreeLookup())
    return CopyWithoutFault(LookUpModule(pc).link_map, &found, sizeof found)
               ? found.name
               : 0;
  return FindLink([&](const Link& link) { return (found = link).bias == bias; })
             ? found.name
             : 0;
}

void ListStarts() {
  first_link.store(QueryProcessStart().first_link, std::memory_order_relaxed);
  // Two racing calls may mix their lists. Each then looks again, until it has
  // written the newest one.
  auto version = static_cast<uintptr_t>(LoaderVersion());
  while (version != listed_version.load()) {
    std::vector<uintptr_t> bases;
    ForEachLoadedImage([&](const ElfImage& image, const char*) {
      bases.push_back(image.module.base);
    });
    const size_t count = std::min(bases.size(), kMaxListed);
    for (size_t i = 0; i < count; ++i)
      listed.starts[i].store(bases[i], std::memory_order_relaxed);
    listed.count.store(count, std::memory_order_release);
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
  ElfDetails unused;
  return FindImage(pc, module, &unused);
}

bool DescribeUnloadableModule(uintptr_t pc, ModuleNote* note) noexcept {
  ElfImage image;
  if (!FindImage(pc, &image.module, &image)) return false;
  note->identity = image.module.identity;
  note->code_begin = image.module.code.begin;
  note->code_end = image.module.code.end;
  note->code_file_offset = image.code_file_offset;
  note->build_id_size =
      std::min<size_t>(image.build_id.size(), sizeof note->build_id);
  note->path_size = CopyString(FindName(pc, image.bias), note->path);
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

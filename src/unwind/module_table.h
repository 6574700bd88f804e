// Finds the module at an address, and the table row for it. Signal-safe unless
// marked.
#ifndef TICKWALK_UNWIND_MODULE_TABLE_H_
#define TICKWALK_UNWIND_MODULE_TABLE_H_

#include <algorithm>
#include <cstdint>

#include "base/memory_view.h"
#include "dwarf/eh_frame.h"
#include "dwarf/unwind_row.h"
#include "platform/modules.h"

namespace tickwalk::internal {

struct IndexedModule : Module {
  FdeIndex fde_index;

  // The module's memory around `address`, in place if that is safe.
  MemoryView View(uintptr_t address) const noexcept {
    return View(ReadableAround(address));
  }
  MemoryView View(AddressRange range) const noexcept;
  // Its instructions alone: bytes that only look like a jump may lead to data.
  MemoryView CodeView(uintptr_t address) const noexcept {
    const AddressRange around = ReadableAround(address);
    const uintptr_t begin = std::max(around.begin, code.begin);
    return View(
        AddressRange{begin, std::max(begin, std::min(around.end, code.end))});
  }
  bool FindRow(uintptr_t pc, UnwindRow* row) const noexcept;
};

// Lists and indexes the permanent modules. Idempotent. Not signal-safe. It runs
// as tickwalk is loaded, so that a walk needs no call before it.
void PrepareModules() noexcept;

const IndexedModule* FindPermanentModule(uintptr_t pc) noexcept;
// The same for any module. An unloadable one is described in `storage`.
const IndexedModule* FindModule(uintptr_t pc, IndexedModule* storage) noexcept;

// Where a fiber's function returns to, or 0.
uintptr_t FiberReturnAddress() noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_MODULE_TABLE_H_

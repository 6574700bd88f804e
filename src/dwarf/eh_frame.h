// The records of .eh_frame and the sorted index of .eh_frame_hdr. Any bytes are
// safe input. Signal-safe unless marked.
#ifndef TICKWALK_DWARF_EH_FRAME_H_
#define TICKWALK_DWARF_EH_FRAME_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/byte_cursor.h"
#include "base/compiler.h"
#include "base/memory_view.h"

namespace tickwalk::internal {

// One function's record, with what its common record adds.
struct Fde {
  AddressRange code;
  AddressRange initial_instructions;
  AddressRange instructions;
  uint64_t code_alignment = 0;
  int64_t data_alignment = 0;
  uint64_t return_register = 0;
  uint8_t pointer_encoding = 0;
  bool is_signal_frame = false;
};

// Reads a pointer in one of the DW_EH_PE encodings that tables use.
uintptr_t ReadEncodedPointer(ByteCursor& cursor, uint8_t encoding) noexcept;

TICKWALK_CORE_PRIVATE bool ReadFde(MemoryView& frames, uintptr_t address,
                                   Fde* fde) noexcept;

struct FdeIndex {
  struct Entry {  // Both from `base`.
    int32_t function;
    int32_t fde;
  };
  uintptr_t base = 0;
  AddressRange entries;  // Sorted by function.
};

// Empty if the header has no table in the form that linkers write.
TICKWALK_CORE_PRIVATE FdeIndex ReadFdeIndex(MemoryView& header,
                                            uintptr_t address) noexcept;

// The address of the only record that can cover `pc`, or 0.
uintptr_t SearchFdeIndex(MemoryView& entries, const FdeIndex& index,
                         uintptr_t pc) noexcept;
// The same for an index that can be read in place.
TICKWALK_CORE_PRIVATE uintptr_t SearchFdeIndex(const FdeIndex& index,
                                               uintptr_t pc) noexcept;

// The same, for a caller that keeps one `hint` for each page of code. If that
// is right, the search reads only a few neighbouring entries. Any value is
// safe.
uintptr_t SearchFdeIndex(const FdeIndex& index, uintptr_t pc,
                         std::atomic<uint16_t>& hint) noexcept;

// Indexes a section that has no header, from its own start. Not signal-safe.
TICKWALK_CORE_PRIVATE std::vector<FdeIndex::Entry> BuildFdeIndex(
    MemoryView& frames, AddressRange section);

// All of the functions' records. False if any cannot be read. Not signal-safe.
bool ReadAllFdes(MemoryView& frames, std::vector<Fde>* fdes);

}  // namespace tickwalk::internal

#endif  // TICKWALK_DWARF_EH_FRAME_H_

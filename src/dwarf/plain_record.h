// A short cut through the records that compilers usually write. It follows only
// what a rule's short form needs, and gives up at anything else, which is then
// cfi_program.h's. Where it answers, the two agree. Any bytes are safe input.
// Signal-safe.
#ifndef TICKWALK_DWARF_PLAIN_RECORD_H_
#define TICKWALK_DWARF_PLAIN_RECORD_H_

#include <cstdint>

#include "base/address.h"
#include "base/unwind_rule.h"

namespace tickwalk::internal {

// The record is at `address`, within `readable`, which is read in place.
// `holds_for` gets instructions around `pc` that have the same rule.
bool ReadPlainRule(AddressRange readable, uintptr_t address, uintptr_t pc,
                   UnwindRule* rule, AddressRange* holds_for) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_DWARF_PLAIN_RECORD_H_

#ifndef TICKWALK_UNWIND_DWARF_EXPRESSION_H_
#define TICKWALK_UNWIND_DWARF_EXPRESSION_H_

#include <cstdint>
#include <optional>

#include "arch/native.h"
#include "base/memory_view.h"
#include "unwind/stack_reader.h"

namespace tickwalk::internal {

// Evaluates the expression whose length stands at `address`, with `initial` on
// its stack if set. It reads no memory but the sampled stack. Any bytes are
// safe input and take bounded time. Signal-safe.
std::optional<uintptr_t> EvaluateExpression(MemoryView& table,
                                            uintptr_t address,
                                            std::optional<uintptr_t> initial,
                                            const RegisterFile& registers,
                                            StackReader& stack) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_DWARF_EXPRESSION_H_

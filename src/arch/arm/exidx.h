#ifndef TICKWALK_ARCH_ARM_EXIDX_H_
#define TICKWALK_ARCH_ARM_EXIDX_H_

#include <cstdint>
#include <optional>

#include "arch/cpu_defaults.h"

namespace tickwalk::internal::arm {

// The rule in the body of the function at `address`, from .ARM.exidx and
// .ARM.extab. Any bytes are safe input. Signal-safe.
std::optional<UnwindRule> ReadExidx(const OwnTable& table,
                                    uintptr_t address) noexcept;

}  // namespace tickwalk::internal::arm

#endif  // TICKWALK_ARCH_ARM_EXIDX_H_

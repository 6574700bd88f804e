// The stacks that a host registered: fibers and alternate signal stacks.
#ifndef TICKWALK_BASE_STACK_REGISTRY_H_
#define TICKWALK_BASE_STACK_REGISTRY_H_

#include <cstdint>

#include "base/address.h"

namespace tickwalk::internal {

// Empty if no registered stack holds the address. Signal-safe.
AddressRange FindRegisteredStack(uintptr_t address) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_STACK_REGISTRY_H_

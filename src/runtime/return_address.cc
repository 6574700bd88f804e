#include "runtime/return_address.h"

namespace tickwalk {

void SetReturnAddressResolver(ReturnAddressResolver resolver) noexcept {
  internal::return_address_resolver.store(resolver, std::memory_order_release);
}

void** ResolveReturnAddressSlot(void** slot) noexcept {
  const ReturnAddressResolver resolver =
      internal::return_address_resolver.load(std::memory_order_acquire);
  return resolver != nullptr ? resolver(slot) : slot;
}

}  // namespace tickwalk

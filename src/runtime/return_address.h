#ifndef TICKWALK_RUNTIME_RETURN_ADDRESS_H_
#define TICKWALK_RUNTIME_RETURN_ADDRESS_H_

#include <atomic>

#include "tickwalk/return_address.h"

namespace tickwalk::internal {

inline constinit std::atomic<ReturnAddressResolver> return_address_resolver{
    nullptr};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RUNTIME_RETURN_ADDRESS_H_

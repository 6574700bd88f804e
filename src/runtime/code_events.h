#ifndef TICKWALK_RUNTIME_CODE_EVENTS_H_
#define TICKWALK_RUNTIME_CODE_EVENTS_H_

#include <cstdint>
#include <memory>

#include "base/address.h"
#include "base/clock.h"
#include "base/compiler.h"
#include "runtime/code_info.h"

namespace tickwalk::internal {

struct CodeSite {
  AddressRange range;
  std::shared_ptr<const CodeInfo> info;  // Null if nothing is known.
  TimePoint since;
  TimePoint until;  // The present time, if the code is still there.
};

// What lay at the address at that time. Code that is gone is remembered only if
// a walk saw it, and only the latest kMaxRememberedCode pieces.
TICKWALK_CORE_PRIVATE CodeSite FindCodeAt(uintptr_t address, TimePoint time);

inline constexpr size_t kMaxRememberedCode = 16384;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RUNTIME_CODE_EVENTS_H_

// What x86 instructions do to a frame. Shared by x64 and IA32. Signal-safe.
#ifndef TICKWALK_ARCH_X86_INSTRUCTIONS_H_
#define TICKWALK_ARCH_X86_INSTRUCTIONS_H_

#include <cstdint>

#include "arch/code_scan.h"

namespace tickwalk::internal::x86 {

Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame,
          bool is_64_bit) noexcept;
bool FollowsCall(MemoryView& code, uintptr_t address, bool is_64_bit) noexcept;

}  // namespace tickwalk::internal::x86

#endif  // TICKWALK_ARCH_X86_INSTRUCTIONS_H_

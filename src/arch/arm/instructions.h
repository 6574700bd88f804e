// What ARM instructions do to a frame. A conditional one counts as executed,
// which is one true path through the function. Signal-safe.
#ifndef TICKWALK_ARCH_ARM_INSTRUCTIONS_H_
#define TICKWALK_ARCH_ARM_INSTRUCTIONS_H_

#include <bit>
#include <cstdint>

#include "arch/bit_fields.h"
#include "arch/code_scan.h"

namespace tickwalk::internal::arm {

inline constexpr uint32_t kSpNumber = 13;
inline constexpr uint32_t kLinkNumber = 14;
inline constexpr uint32_t kPcNumber = 15;

constexpr bool IsThumb(uintptr_t pc) { return (pc & 1) != 0; }

Flow StepA32(MemoryView& code, uintptr_t pc, FrameTracker& frame) noexcept;
Flow StepThumb(MemoryView& code, uintptr_t pc, FrameTracker& frame) noexcept;
bool FollowsA32Call(MemoryView& code, uintptr_t address) noexcept;
bool FollowsThumbCall(MemoryView& code, uintptr_t address) noexcept;
bool A32PushesLink(MemoryView& code, uintptr_t pc) noexcept;
bool ThumbPushesLink(MemoryView& code, uintptr_t pc) noexcept;

// What follows is shared by the two instruction sets and the unwind table.

inline Reg Tracked(uint32_t number) {
  switch (number) {
    case 7:
      return Reg::kAltFp;
    case 11:
      return Reg::kFp;
    case kSpNumber:
      return Reg::kSp;
    case kLinkNumber:
      return Reg::kLink;
    default:
      return Reg::kOther;
  }
}

// Loading the pc is taken as loading lr and returning.
inline void Transfer(FrameTracker& frame, bool is_load, uint32_t data, Reg base,
                     int64_t offset) {
  if (is_load) {
    frame.Load(data == kPcNumber ? Reg::kLink : Tracked(data), base, offset);
  } else if (base == Reg::kSp) {
    frame.Store(Tracked(data), base, offset);
  }
}

// ldm and stm, in the layout that both instruction sets give their fields.
inline Flow::Kind TransferMany(FrameTracker& frame, uint32_t word) {
  const bool is_load = Bit(word, 20);
  const bool goes_up = Bit(word, 23);
  const Reg base = Tracked(Bits(word, 19, 16));
  const int64_t size = 4 * std::popcount(Bits(word, 15, 0));
  // Through a copy, since the base may be among the registers loaded.
  const FrameTracker before = frame;
  if (Bit(word, 21)) frame.Add(base, base, goes_up ? size : -size);
  int64_t offset = (goes_up ? 0 : -size) + (Bit(word, 24) == goes_up ? 4 : 0);
  for (uint32_t number = 0; number <= kPcNumber; ++number) {
    if (!Bit(word, number)) continue;
    if (is_load) {
      frame.LoadAsIn(before, number == kPcNumber ? Reg::kLink : Tracked(number),
                     base, offset);
    } else {
      Transfer(frame, false, number, base,
               offset - (Bit(word, 21) ? (goes_up ? size : -size) : 0));
    }
    offset += 4;
  }
  return is_load && Bit(word, kPcNumber) ? Flow::Kind::kReturn
                                         : Flow::Kind::kNext;
}

inline constexpr uint32_t kPush = 0x092d0000;  // Add the list of registers.
inline constexpr uint32_t kPop = 0x08bd0000;

// ldr, str, ldrd and strd with a constant offset. `second` is the pair's other
// register, or the first again.
struct Access {
  bool is_load, is_pre_indexed, writes_back;
  uint32_t first, second, base;
  int64_t offset;
};
inline Flow::Kind TransferAt(FrameTracker& frame, const Access& access) {
  const Reg base = Tracked(access.base);
  const int64_t at = access.is_pre_indexed ? access.offset : 0;
  if (access.is_load && access.first == kPcNumber && base != Reg::kSp) {
    constexpr uint32_t kPltScratch = 12;
    return access.base == kPltScratch ? Flow::Kind::kReturn
                                      : Flow::Kind::kIndirectJump;
  }
  if (access.second != access.first)
    Transfer(frame, access.is_load, access.second, base, at + 4);
  Transfer(frame, access.is_load, access.first, base, at);
  if (access.writes_back) frame.Add(base, base, access.offset);
  return access.is_load && access.first == kPcNumber ? Flow::Kind::kReturn
                                                     : Flow::Kind::kNext;
}

// vpush and vpop, whose low 28 bits are the same in both sets.
inline void TrackVectorPushOrPop(FrameTracker& frame, uint32_t word) {
  const int64_t size = 4 * int64_t{Bits(word, 7, 0)};
  if (Matches(word, 0x0e2f0e00, 0x0c2d0a00))
    frame.Add(Reg::kSp, Reg::kSp, Bit(word, 23) ? size : -size);
}

}  // namespace tickwalk::internal::arm

#endif  // TICKWALK_ARCH_ARM_INSTRUCTIONS_H_

#include "arch/arm/instructions.h"

namespace tickwalk::internal::arm {
namespace {

using Kind = Flow::Kind;

bool IsCall(uint32_t word) {
  return Matches(word, 0x0f000000, 0x0b000000) ||
         Matches(word, 0xfe000000, 0xfa000000) ||
         Matches(word, 0x0ffffff0, 0x012fff30);  // bl, blx, blx with a register
}

Kind JumpThrough(uint32_t number) {
  return number == kLinkNumber ? Kind::kReturn : Kind::kIndirectJump;
}

Kind TrackDataProcessing(uint32_t word, FrameTracker& frame) {
  constexpr uint32_t kSub = 2;
  constexpr uint32_t kAdd = 4;
  const uint32_t operation = Bits(word, 24, 21);
  const uint32_t target = Bits(word, 15, 12);
  const bool is_multiply_or_access = Matches(word, 0x02000090, 0x00000090);
  if (is_multiply_or_access || Bits(operation, 3, 2) == 2)
    return Kind::kNext;  // Or a comparison.
  const bool is_move = Matches(word, 0x0fef0ff0, 0x01a00000);
  // `add pc, pc, r` enters a table that follows.
  if (target == kPcNumber)
    return is_move ? JumpThrough(Bits(word, 3, 0)) : Kind::kNext;
  if (is_move) {
    frame.Add(Tracked(target), Tracked(Bits(word, 3, 0)), 0);
  } else if (Bit(word, 25) && (operation == kAdd || operation == kSub)) {
    const int64_t amount =
        std::rotr(Bits(word, 7, 0), static_cast<int>(2 * Bits(word, 11, 8)));
    frame.Add(Tracked(target), Tracked(Bits(word, 19, 16)),
              operation == kAdd ? amount : -amount);
  } else if (target == kSpNumber) {
    frame.Clobber(Reg::kSp);
  }
  return Kind::kNext;
}

Kind Track(uint32_t word, FrameTracker& frame) {
  const uint32_t data = Bits(word, 15, 12);
  const auto access = [&](bool is_load, uint32_t second, int64_t offset) {
    return TransferAt(
        frame, {is_load, Bit(word, 24), !Bit(word, 24) || Bit(word, 21), data,
                second, Bits(word, 19, 16), Bit(word, 23) ? offset : -offset});
  };
  if (Matches(word, 0x0ffffff0, 0x012fff10))
    return JumpThrough(Bits(word, 3, 0));  // bx
  if (Matches(word, 0x0e000000, 0x08000000)) return TransferMany(frame, word);
  if (Matches(word, 0x0e400000, 0x04000000))
    return access(Bit(word, 20), data, Bits(word, 11, 0));
  if (Matches(word, 0x0e5000d0, 0x004000d0)) {  // ldrd, strd
    return access(!Bit(word, 5), data + 1,
                  Bits(word, 11, 8) << 4 | Bits(word, 3, 0));
  }
  if (Matches(word, 0x0c000000, 0)) return TrackDataProcessing(word, frame);
  TrackVectorPushOrPop(frame, word);
  return Kind::kNext;
}

}  // namespace

Flow StepA32(MemoryView& code, uintptr_t pc, FrameTracker& frame) noexcept {
  constexpr uint32_t kAlways = 0xe;
  const uint32_t word = pc % 4 == 0 ? code.Read<uint32_t>(pc).value_or(0) : 0;
  const uint32_t condition = Bits(word, 31, 28);
  if (word == 0 || Matches(word, 0xfff000f0, 0xe7f000f0)) return {};  // udf
  if (word == 0xe320f000 || word == 0xe1a00000) return {Kind::kPadding, pc + 4};
  if (IsCall(word)) return {Kind::kCall, pc + 4};
  if (condition > kAlways) return {Kind::kNext, pc + 4};
  if (Matches(word, 0x0f000000, 0x0a000000)) {
    return {condition == kAlways ? Kind::kJump : Kind::kBranch, pc + 4,
            Displace(pc + 8, 4 * SignExtend(word, 24))};
  }
  return {Track(word, frame), pc + 4};
}

bool FollowsA32Call(MemoryView& code, uintptr_t address) noexcept {
  // How code called before blx existed.
  constexpr uint32_t kMovLrPc = 0xe1a0e00f;
  return address % 4 == 0 &&
         (IsCall(code.Read<uint32_t>(address - 4).value_or(0)) ||
          code.Read<uint32_t>(address - 8) == kMovLrPc);
}

bool A32PushesLink(MemoryView& code, uintptr_t pc) noexcept {
  const uint32_t word = code.Read<uint32_t>(pc).value_or(0);
  return Matches(word, 0xffffc000, 0xe92d4000) || word == 0xe52de004;
}

}  // namespace tickwalk::internal::arm

#include "arch/aarch64/cpu.h"
#include "arch/bit_fields.h"

namespace tickwalk::internal::aarch64 {
namespace {

using Kind = Flow::Kind;

// Number 31 is sp in an address or in arithmetic with a constant, else zero.
Reg DataRegister(uint32_t number) {
  return number == 29 ? Reg::kFp : number == 30 ? Reg::kLink : Reg::kOther;
}
Reg AddressRegister(uint32_t number) {
  return number == 31 ? Reg::kSp : DataRegister(number);
}

bool IsCall(uint32_t word) {
  return Matches(word, 0xfc000000, 0x94000000) ||
         Matches(word, 0xfeff0000, 0xd63f0000);  // bl, blr*
}

void Transfer(FrameTracker& frame, bool is_load, uint32_t data, Reg base,
              int64_t offset) {
  is_load ? frame.Load(DataRegister(data), base, offset)
          : frame.Store(DataRegister(data), base, offset);
}

void TransferPair(uint32_t word, FrameTracker& frame) {
  const bool is_vector = Bit(word, 26);
  const uint32_t size = Bits(word, 31, 30);
  const bool is_post_indexed = Bits(word, 24, 23) == 1;
  const int64_t offset =
      SignExtend(Bits(word, 21, 15), 7) * (4 << (is_vector ? size : size / 2));
  const Reg base = AddressRegister(Bits(word, 9, 5));
  if (!is_vector && size == 2) {
    // Do the second register first: in `ldp x29, x30, [x29]` the first is the
    // base.
    const int64_t first = is_post_indexed ? 0 : offset;
    Transfer(frame, Bit(word, 22), Bits(word, 14, 10), base, first + 8);
    Transfer(frame, Bit(word, 22), Bits(word, 4, 0), base, first);
  }
  if (Bit(word, 23)) frame.Add(base, base, offset);
}

void TransferOne(uint32_t word, FrameTracker& frame) {
  const bool is_scaled = Bit(word, 24);
  if (!is_scaled && Bit(word, 21)) return;  // Indexed by a register, or atomic.
  const bool writes_back = !is_scaled && Bit(word, 10);
  const int64_t offset = is_scaled ? int64_t{Bits(word, 21, 10)} * 8
                                   : SignExtend(Bits(word, 20, 12), 9);
  const Reg base = AddressRegister(Bits(word, 9, 5));
  if (Matches(word, 0xc4800000, 0xc0000000)) {  // Of a whole general register.
    Transfer(frame, Bit(word, 22), Bits(word, 4, 0), base,
             writes_back && !Bit(word, 11) ? 0 : offset);
  }
  if (writes_back) frame.Add(base, base, offset);
}

void Track(uint32_t word, FrameTracker& frame) {
  if (Matches(word, 0xbf800000, 0x91000000)) {  // add or sub, with a constant
    const int64_t amount = int64_t{Bits(word, 21, 10)}
                           << (Bit(word, 22) ? 12 : 0);
    frame.Add(AddressRegister(Bits(word, 4, 0)),
              AddressRegister(Bits(word, 9, 5)),
              Bit(word, 30) ? -amount : amount);
  } else if (Matches(word, 0x3a000000, 0x28000000)) {
    TransferPair(word, frame);
  } else if (Matches(word, 0x3a000000, 0x38000000)) {
    TransferOne(word, frame);
  } else if (Matches(word, 0xbfe0001f, 0x8b20001f) ||
             Matches(word, 0xff80001f, 0x9200001f)) {
    frame.Clobber(Reg::kSp);  // By a register's amount, or aligned.
  }
}

}  // namespace

Flow Cpu::Step(MemoryView& code, uintptr_t pc, FrameTracker& frame) {
  const uint32_t word = pc % 4 == 0 ? code.Read<uint32_t>(pc).value_or(0) : 0;
  const auto go = [&](Kind kind, unsigned high = 0, unsigned low = 0) {
    return Flow{
        kind, pc + 4,
        Displace(pc, 4 * SignExtend(Bits(word, high, low), high - low + 1))};
  };
  if (Bits(word, 31, 16) == 0 || Matches(word, 0xffe0001f, 0xd4200000))
    return {};  // udf, brk
  if (word == 0xd503201f) return go(Kind::kPadding);
  if (IsCall(word)) return go(Kind::kCall);
  if (Matches(word, 0xfc000000, 0x14000000)) return go(Kind::kJump, 25, 0);
  if (Matches(word, 0xff000000, 0x54000000) ||
      Matches(word, 0x7e000000, 0x34000000)) {
    return go(Kind::kBranch, 23, 5);  // b.cond, cbz
  }
  if (Matches(word, 0x7e000000, 0x36000000))
    return go(Kind::kBranch, 18, 5);  // tbz
  if (Matches(word, 0xffff0000, 0xd65f0000)) return go(Kind::kReturn);
  if (Matches(word, 0xfeff0000, 0xd61f0000)) {
    // PLT stubs, veneers and tail calls jump through x16 or x17.
    return go(Bits(word, 9, 6) == 8 ? Kind::kReturn : Kind::kIndirectJump);
  }
  Track(word, frame);
  return go(Kind::kNext);
}

bool Cpu::FollowsCall(MemoryView& code, uintptr_t address) {
  return address % 4 == 0 &&
         IsCall(code.Read<uint32_t>(address - 4).value_or(0));
}

}  // namespace tickwalk::internal::aarch64

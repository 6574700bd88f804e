#include "dwarf/plain_record.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>

#include "arch/native.h"
#include "dwarf/cfi_opcodes.h"

namespace tickwalk::internal {
namespace {

using namespace cfi;

// No step reads further than this past its first byte, so one check serves it.
constexpr size_t kSlack = 32;

template <typename T>
T Take(const uint8_t*& at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  at += sizeof value;
  return value;
}

// A record's content, which is empty unless it and the slack can be read.
AddressRange ContentOf(AddressRange readable, uintptr_t address) {
  if (!readable.Contains(address, 4 + kSlack)) return {};
  const auto* at = ToPointer<const uint8_t>(address);
  const uint32_t length = Take<uint32_t>(at);
  return length <= readable.end - address - kSlack - 4
             ? AddressRange{address + 4, address + 4 + length}
             : AddressRange{};
}

class PlainInterpreter {
 public:
  explicit PlainInterpreter(uintptr_t pc) : pc_(pc) {}

  // "zR" or "zPLR", with addresses as four bytes from their own place.
  bool ReadCommonRecord(AddressRange content) {
    constexpr uint8_t kFromHereSdata4 = 0x1b;
    if (content.empty()) return false;
    const auto* at = ToPointer<const uint8_t>(content.begin);
    if (Take<uint32_t>(at) != 0 || at[0] != 1 || at[1] != 'z') return false;
    const bool has_handlers = at[2] == 'P' && at[3] == 'L';
    at += has_handlers ? 4 : 2;
    const uint8_t data_size = has_handlers ? 7 : 1;
    if (at[0] != 'R' || at[1] != 0 || (at[2] | at[3]) >= 0x80 || at[3] < 0x40 ||
        at[4] >= Cpu::kRegisterCount || at[5] != data_size ||
        at[5 + data_size] != kFromHereSdata4 ||
        (has_handlers && (at[6] & 7) != 3))
      return false;
    code_alignment_ = at[2];
    slot_size_ = 0x80U - at[3];
    return_register_ = at[4];
    if (!Run(at + 6 + data_size, content.end) || location_ != 0 || depth_ != 0)
      return false;
    initial_ = row_;
    return true;
  }

  bool ReadFunctionRecord(AddressRange content, UnwindRule* rule,
                          AddressRange* holds_for) {
    const auto* at = ToPointer<const uint8_t>(content.begin + 4);
    const uintptr_t here = ToAddress(at);
    location_ = Displace(here, Take<int32_t>(at));
    const AddressRange code = {location_,
                               Displace(location_, Take<int32_t>(at))};
    if (!code.Contains(pc_) || *at > 8 || !Run(at + 1 + *at, content.end))
      return false;
    *holds_for =
        is_for_pc_alone_
            ? AddressRange{pc_, pc_ + 1}
            : AddressRange{row_start_, location_ > pc_
                                           ? std::min(location_, code.end)
                                           : code.end};
    *rule = {.kind = row_.base == Cpu::kSp ? UnwindRule::Kind::kFromSp
                                           : UnwindRule::Kind::kFromFp,
             .cfa_offset = row_.offset,
             .return_slot = row_.return_slot,
             .fp_slot = row_.fp_slot};
    return (row_.base == Cpu::kSp || row_.base == Cpu::kFp) &&
           (row_.return_slot != 0 || return_register_ == Cpu::kLink);
  }

 private:
  struct Row {
    uint32_t base;
    uint32_t offset;
    uint32_t return_slot;
    uint32_t fp_slot;
  };

  // Up to three bytes of one.
  uint32_t TakeUleb128(const uint8_t*& at) {
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 21; shift += 7) {
      value |= (*at & 0x7fU) << shift;
      if (*at++ < 0x80) [[likely]]
        return value;
    }
    is_plain_ = false;
    return 0;
  }

  void SetSlots(unsigned number, uint32_t return_slot, uint32_t fp_slot) {
    row_.return_slot =
        number == return_register_ ? return_slot : row_.return_slot;
    row_.fp_slot = number == Cpu::kFp ? fp_slot : row_.fp_slot;
  }

  TICKWALK_HOT bool Run(const uint8_t* at, uintptr_t end) {
    row_start_ = location_;
    while (ToAddress(at) < end && location_ <= pc_) {
      const uint8_t opcode = *at++;
      const unsigned low = opcode & 0x3fU;
      if (is_for_pc_alone_ && opcode != kNop) return false;
      if ((opcode & 0xc0) == kAdvance) {
        Advance(low);
      } else if (opcode == kDefCfaOffset) {
        row_.offset = TakeUleb128(at);
      } else if ((opcode & 0xc0) == kOffset) {
        const uint32_t slot = TakeUleb128(at) * slot_size_;
        SetSlots(low, slot, slot);
        is_plain_ &= slot != 0 && low != Cpu::kSp && low != Cpu::kAltFp &&
                     low != Cpu::kExceptionRegister;
      } else if (opcode >= kRestore) {
        SetSlots(low, initial_.return_slot, initial_.fp_slot);
      } else if (!RunRare(opcode, at)) {
        return false;
      }
    }
    return is_plain_ && ToAddress(at) <= end;
  }

  bool RunRare(uint8_t opcode, const uint8_t*& at) {
    switch (opcode) {
      case kNop:
      case kToggleReturnSigning:
        return true;
      case kAdvance1:
        return Advance(Take<uint8_t>(at));
      case kAdvance2:
        return Advance(Take<uint16_t>(at));
      case kAdvance4:
        return Advance(Take<uint32_t>(at));
      case kRememberState:
        if (depth_ == std::size(remembered_)) return false;
        remembered_[depth_++] = row_;
        return true;
      case kRestoreState:
        if (depth_ == 0) return false;
        row_ = remembered_[--depth_];
        return true;
      case kDefCfa:
      case kDefCfaRegister:
        row_.base = TakeUleb128(at);
        if (opcode == kDefCfa) row_.offset = TakeUleb128(at);
        return row_.base < Cpu::kRegisterCount;
      case kArgumentsSize:
        TakeUleb128(at);
        return true;
      case kDefCfaExpression:
        return ReadPltExpression(at);
      default:
        return false;
    }
  }

  bool Advance(uint32_t delta) {
    location_ += uintptr_t{delta} * code_alignment_;
    if (location_ <= pc_) row_start_ = location_;
    return true;
  }

  // sp + word + ((pc & 15) >= N ? word : 0), if nothing follows it.
  bool ReadPltExpression(const uint8_t*& at) {
    constexpr uint8_t kLiteral = 0x30;
    constexpr uint8_t kRegisterPlus = 0x70;
    const uint8_t pushed_from = at[7];
    const uint8_t expected[] = {
        11,        static_cast<uint8_t>(kRegisterPlus + Cpu::kSp),
        kWordSize, static_cast<uint8_t>(kRegisterPlus + return_register_),
        0,         kLiteral + 15,
        0x1a,      pushed_from,
        0x2a,      kLiteral + std::countr_zero(kWordSize),
        0x24,      0x22,
        kNop};
    for (const uint8_t byte : expected) is_plain_ &= *at++ == byte;
    row_.base = Cpu::kSp;
    row_.offset = (kLiteral + (pc_ & 15) >= pushed_from ? 2 : 1) * kWordSize;
    is_for_pc_alone_ = true;
    return !kHasLinkRegister && pushed_from - kLiteral >= 0 &&
           pushed_from - kLiteral < 16;
  }

  const uintptr_t pc_;
  uintptr_t location_ = 0;
  uintptr_t row_start_ = 0;
  uint32_t code_alignment_ = 0;
  uint32_t slot_size_ = 0;
  uint32_t return_register_ = 0;
  bool is_plain_ = true;
  bool is_for_pc_alone_ = false;
  Row row_ = {kNoDwarfRegister, 0, 0, 0};
  Row initial_ = row_;
  size_t depth_ = 0;
  Row remembered_[2] = {};
};

}  // namespace

TICKWALK_HOT bool ReadPlainRule(AddressRange readable, uintptr_t address,
                                uintptr_t pc, UnwindRule* rule,
                                AddressRange* holds_for) noexcept {
  // Most records reach into a second cache line.
  TICKWALK_PREFETCH(ToPointer(address + kCacheLine));
  const AddressRange content = ContentOf(readable, address);
  if (content.empty()) return false;
  const auto* at = ToPointer<const uint8_t>(content.begin);
  PlainInterpreter interpreter(pc);
  return interpreter.ReadCommonRecord(
             ContentOf(readable, content.begin - Take<uint32_t>(at))) &&
         interpreter.ReadFunctionRecord(content, rule, holds_for);
}

}  // namespace tickwalk::internal

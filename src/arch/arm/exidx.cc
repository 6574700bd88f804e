#include "arch/arm/exidx.h"

#include "arch/arm/instructions.h"

namespace tickwalk::internal::arm {
namespace {

constexpr uintptr_t kEntrySize = 8;
constexpr uint32_t kCannotUnwind = 1;
constexpr uint32_t kFinish = 0xb0;

uintptr_t RelativeTarget(uintptr_t address, uint32_t word) {
  return Displace(address, SignExtend(word, 31));
}

// Opcodes are packed into words from the top byte down.
class Opcodes {
 public:
  Opcodes(MemoryView& memory, uintptr_t first_word, uint32_t skipped,
          uint32_t more_words)
      : memory_(memory),
        first_word_(first_word),
        index_(skipped),
        end_(4 * (1 + more_words)) {}

  uint32_t Next() {
    constexpr uint32_t kInvalid = 0xffffffff;
    if (index_ >= end_) return kFinish;
    const uint32_t word =
        memory_.Read<uint32_t>(first_word_ + index_ / 4 * 4).value_or(kInvalid);
    return (word >> (24 - 8 * (index_++ % 4))) & 0xff;
  }

 private:
  MemoryView& memory_;
  uintptr_t first_word_;
  uint32_t index_;
  uint32_t end_;
};

int64_t ReadLongAdjustment(Opcodes& opcodes) {
  int64_t words = 0;
  for (unsigned shift = 0; shift < 28; shift += 7) {
    const uint32_t byte = opcodes.Next();
    words |= int64_t{byte & 0x7f} << shift;
    if (byte < 0x80) break;
  }
  return 0x204 + 4 * words;
}

bool Execute(uint32_t opcode, Opcodes& opcodes, FrameTracker& frame) {
  const auto move_sp = [&frame](int64_t bytes) {
    return frame.Add(Reg::kSp, Reg::kSp, bytes), true;
  };
  const auto pop = [&frame](uint32_t list) {
    return TransferMany(frame, kPop | list), list != 0;
  };
  const int64_t low = opcode & 7;
  if (opcode < 0x80)
    return move_sp((Bit(opcode, 6) ? -4 : 4) * int64_t{Bits(opcode, 5, 0) + 1});
  if (opcode < 0x90)
    return pop((Bits(opcode, 3, 0) << 8 | opcodes.Next()) << 4);
  if (opcode < 0xa0) return frame.Add(Reg::kSp, Tracked(opcode & 0xf), 0), true;
  if (opcode < 0xb0)
    return pop(((2U << low) - 1) << 4 | Bits(opcode, 3, 3) << kLinkNumber);
  if (opcode == 0xb1) return pop(opcodes.Next() & 0xf);
  if (opcode == 0xb2) return move_sp(ReadLongAdjustment(opcodes));
  // Vector registers. The older form of saving them takes an extra word.
  if (opcode == 0xb3 || opcode == 0xc8 || opcode == 0xc9) {
    return move_sp(8 * int64_t{(opcodes.Next() & 0xf) + 1} +
                   (opcode == 0xb3 ? 4 : 0));
  }
  if (Matches(opcode, 0xf8, 0xb8)) return move_sp(8 * (low + 1) + 4);
  return Matches(opcode, 0xf8, 0xd0) && move_sp(8 * (low + 1));
}

std::optional<UnwindRule> Run(Opcodes opcodes) {
  FrameTracker frame;
  for (uint32_t opcode = 0; (opcode = opcodes.Next()) != kFinish;) {
    if (!Execute(opcode, opcodes, frame)) return std::nullopt;
  }
  std::optional<UnwindRule> rule = frame.RuleAtReturn();
  if (rule) rule->trust = UnwindRule::Trust::kExact;
  return rule;
}

}  // namespace

std::optional<UnwindRule> ReadExidx(const OwnTable& table,
                                    uintptr_t address) noexcept {
  MemoryView& memory = table.data;
  const uintptr_t entry =
      FindLastEntry(table.index, kEntrySize, [&](uintptr_t at) {
        const std::optional<uint32_t> function = memory.Read<uint32_t>(at);
        return function && RelativeTarget(at, *function) <= address;
      });
  uintptr_t at = entry + 4;
  std::optional<uint32_t> word =
      entry != 0 ? memory.Read<uint32_t>(at) : std::nullopt;
  if (!word || word == kCannotUnwind) return std::nullopt;
  if (!Bit(*word, 31)) {  // It is in .ARM.extab.
    at = RelativeTarget(at, *word);
    word = memory.Read<uint32_t>(at);
  }
  if (!word) return std::nullopt;
  if (!Bit(*word, 31)) {  // After a personality routine, as C++ lays it out.
    return Run(
        {memory, at + 4, 1, memory.Read<uint32_t>(at + 4).value_or(0) >> 24});
  }
  return Bits(*word, 27, 24) == 0 ? Run({memory, at, 1, 0})
                                  : Run({memory, at, 2, Bits(*word, 23, 16)});
}

}  // namespace tickwalk::internal::arm

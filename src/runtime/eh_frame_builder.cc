#include "tickwalk/eh_frame_builder.h"

#include "arch/native.h"
#include "base/byte_writer.h"
#include "base/guarded_call.h"
#include "dwarf/cfi_opcodes.h"
#include "dwarf/eh_frame_writer.h"

namespace tickwalk {

using namespace internal;

namespace {

using namespace cfi;

constexpr auto kReturnRegister = static_cast<uint8_t>(
    kHasLinkRegister ? Cpu::kLink : Cpu::kRegisterCount - 1);

}  // namespace

void EhFrameBuilder::Append(size_t offset, uint8_t opcode, Register reg,
                            const size_t* operand) noexcept {
  is_valid_ =
      is_valid_ && offset >= offset_ && ValueOrEmpty([&] {
        ByteWriter out(instructions_);
        if (offset > offset_)
          out.Append(kAdvance4, static_cast<uint32_t>(offset - offset_));
        out.Append(opcode);
        out.AppendUleb128(reg == Register::kSp   ? Cpu::kSp
                          : reg == Register::kFp ? Cpu::kFp
                                                 : kReturnRegister);
        if (operand != nullptr) out.AppendUleb128(*operand);
        return true;
      });
  offset_ = offset;
}

void EhFrameBuilder::SetCfa(size_t offset, Register base,
                            size_t distance) noexcept {
  Append(offset, kDefCfa, base, &distance);
}

void EhFrameBuilder::Saved(size_t offset, Register reg,
                           size_t distance) noexcept {
  const size_t words = distance / kWordSize;
  is_valid_ = is_valid_ && distance % kWordSize == 0;
  Append(offset, kOffsetExtended, reg, &words);
}

void EhFrameBuilder::Restored(size_t offset, Register reg) noexcept {
  Append(offset, kRestoreExtended, reg, nullptr);
}

std::vector<uint8_t> EhFrameBuilder::Finish(size_t code_size) const noexcept {
  return ValueOrEmpty([&]() -> std::vector<uint8_t> {
    if (!is_valid_ || offset_ > code_size) return {0xff};
    // A call pushes the return address, or leaves it in the link register.
    static constexpr uint8_t kAtEntry[] = {
        kDefCfa,         Cpu::kSp,        kHasLinkRegister ? 0 : kWordSize,
        kOffsetExtended, kReturnRegister, 1};
    Fde fde;
    fde.code = {0, code_size};
    fde.initial_instructions = {
        ToAddress(kAtEntry),
        ToAddress(kAtEntry) + (kHasLinkRegister ? 3 : sizeof kAtEntry)};
    fde.instructions = {ToAddress(instructions_.data()),
                        ToAddress(instructions_.data()) + instructions_.size()};
    fde.code_alignment = 1;
    fde.data_alignment = -static_cast<int64_t>(kWordSize);
    fde.return_register = kReturnRegister;
    return WriteEhFrame({&fde, 1}, AlignUp(code_size, 8), nullptr);
  });
}

}  // namespace tickwalk

#ifndef TICKWALK_GUESTS_LUA_PROTOTYPE_H_
#define TICKWALK_GUESTS_LUA_PROTOTYPE_H_

#include <cstdint>
#include <optional>

#include "guests/guest_frames.h"
#include "guests/guest_memory.h"
#include "guests/lua/layout.h"

namespace tickwalk::internal {

// A function's compiled form, and the instruction that one call of it has
// reached. Signal-safe.
class LuaPrototype {
 public:
  // `next` points past the running instruction. Unset unless it lies in that
  // closure's code.
  static std::optional<LuaPrototype> Of(const LuaLayout& layout,
                                        GuestReader reader, uintptr_t closure,
                                        uintptr_t next) noexcept;

  AddressRange code() const { return code_; }
  void MoveTo(uintptr_t next) {
    next_ = static_cast<uint32_t>((next - code_.begin) / kInstructionSize);
  }
  uint32_t first_line() const {
    return reader_.Read<uint32_t>(address_ + layout_->first_line);
  }
  uint32_t Line() const noexcept;
  void WriteFile(GuestFrameWriter& out) const noexcept;
  uintptr_t source() const { return reader_.Read(address_ + layout_->source); }

  bool IsAtCall() const noexcept;
  // A function has no name of its own. This is the string by which this call
  // names it, or 0.
  uintptr_t FindCalleesName() const noexcept;

 private:
  static constexpr uintptr_t kInstructionSize = 4;

  LuaPrototype(const LuaLayout& layout, GuestReader reader)
      : layout_(&layout), reader_(reader) {}

  uint32_t InstructionAt(uint32_t index) const {
    return reader_.Read<uint32_t>(code_.begin + index * kInstructionSize);
  }
  uint32_t OperationOf(uint32_t instruction) const {
    return instruction & ((1U << layout_->operation_size) - 1);
  }
  // 0 if `index` is out of range.
  uintptr_t ItemAt(uint32_t array, uint32_t count, uint32_t size,
                   uint32_t index) const;
  std::optional<uint32_t> FindSetter(uint32_t target) const;
  uintptr_t NameOfConstant(uint32_t index) const;
  uintptr_t NameOfLocal(uint32_t number, uint32_t instruction) const;

  const LuaLayout* layout_;
  GuestReader reader_;
  uintptr_t address_ = 0;
  AddressRange code_;
  uint32_t next_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_LUA_PROTOTYPE_H_

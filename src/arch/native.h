// The CPU that this build runs on. The build names its folder and its header.
#ifndef TICKWALK_ARCH_NATIVE_H_
#define TICKWALK_ARCH_NATIVE_H_

#include <cstdint>
#include <optional>

#include TICKWALK_CPU_HEADER

namespace tickwalk::internal {

using Cpu = TICKWALK_CPU::Cpu;

inline constexpr bool kHasLinkRegister = Cpu::kLink != kNoDwarfRegister;
inline constexpr bool kHasAltFp = Cpu::kAltFp != kNoDwarfRegister;

// Registers by DWARF number, each known or not. Signal-safe.
class RegisterFile {
 public:
  uintptr_t pc = 0;  // With its mode bits.

  std::optional<uintptr_t> Get(uint64_t number) const {
    if (number >= Cpu::kRegisterCount || ((known_ >> number) & 1) == 0)
      return std::nullopt;
    return values_[number];
  }

  void Set(unsigned number, std::optional<uintptr_t> value) {
    if (number >= Cpu::kRegisterCount) return;
    values_[number] = value.value_or(0);
    known_ = (known_ & ~(uint64_t{1} << number)) |
             (uint64_t{value.has_value()} << number);
  }

 private:
  static_assert(Cpu::kRegisterCount <= 64);
  uintptr_t values_[Cpu::kRegisterCount];
  uint64_t known_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_ARCH_NATIVE_H_

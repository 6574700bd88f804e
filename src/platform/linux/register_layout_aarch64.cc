#include <array>

#include "platform/linux/register_layout.h"

namespace tickwalk::internal {
namespace {

// x0 to x30, sp and the pc, in the same order everywhere.
constexpr auto kRegisters = [] {
  constexpr uint8_t kCount = 33;
  std::array<RegisterLayout::Register, kCount> all = {};
  for (uint8_t i = 0; i < kCount; ++i) all[i] = {i, i, i};
  all.back().number = RegisterLayout::kPc;
  return all;
}();

}  // namespace

constinit const RegisterLayout kRegisterLayout = {
    kRegisters, 34, {"\x01\x00\x00\xd4", 4}};

}  // namespace tickwalk::internal

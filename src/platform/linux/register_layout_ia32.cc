#include "platform/linux/register_layout.h"

namespace tickwalk::internal {
namespace {

// eax, ebx, ecx, edx, esi, edi, ebp, esp, eip.
constexpr RegisterLayout::Register kRegisters[] = {
    {0, 0, 6}, {3, 1, 0},  {1, 2, 1},
    {2, 3, 2}, {6, 4, 3},  {7, 5, 4},
    {5, 6, 5}, {4, 7, 15}, {RegisterLayout::kPc, 8, 12}};

}  // namespace

constinit const RegisterLayout kRegisterLayout = {
    kRegisters, 17, "\xcd\x80", {{11, 6}}};

}  // namespace tickwalk::internal

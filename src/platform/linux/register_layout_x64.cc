#include "platform/linux/register_layout.h"

namespace tickwalk::internal {
namespace {

// rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, rip, r8 to r15.
constexpr RegisterLayout::Register kRegisters[] = {
    {0, 0, 10},  {3, 1, 5},   {2, 2, 11},
    {1, 3, 12},  {4, 4, 13},  {5, 5, 14},
    {6, 6, 4},   {7, 7, 19},  {RegisterLayout::kPc, 8, 16},
    {8, 16, 9},  {9, 17, 8},  {10, 18, 7},
    {11, 19, 6}, {12, 20, 3}, {13, 21, 2},
    {14, 22, 1}, {15, 23, 0}};

}  // namespace

constinit const RegisterLayout kRegisterLayout = {
    kRegisters, 27, "\x0f\x05", {{15, 10}}};

}  // namespace tickwalk::internal

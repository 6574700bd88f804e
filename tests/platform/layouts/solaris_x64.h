#pragma once
enum {
  REG_R15,
  REG_R14,
  REG_R13,
  REG_R12,
  REG_R11,
  REG_R10,
  REG_R9,
  REG_R8,
  REG_RDI,
  REG_RSI,
  REG_RBP,
  REG_RBX,
  REG_RDX,
  REG_RCX,
  REG_RAX,
  REG_RIP = 17,
  REG_RSP = 20
};
struct ucontext_t {
  struct {
    long gregs[28];
  } uc_mcontext;
};
constexpr unsigned kExpectedWords[] = {17, 14, 12, 13, 11, 9, 8, 10, 20,
                                       7,  6,  5,  4,  3,  2, 1, 0};

#pragma once
enum {
  _REG_RDI,
  _REG_RSI,
  _REG_RDX,
  _REG_RCX,
  _REG_R8,
  _REG_R9,
  _REG_R10,
  _REG_R11,
  _REG_R12,
  _REG_R13,
  _REG_R14,
  _REG_R15,
  _REG_RBP,
  _REG_RBX,
  _REG_RAX,
  _REG_RIP = 21,
  _REG_RSP = 24
};
struct ucontext_t {
  long head[7];
  struct {
    unsigned long __gregs[26];
  } uc_mcontext;
};
constexpr unsigned kExpectedWords[] = {28, 21, 9,  10, 20, 8,  7,  19, 31,
                                       11, 12, 13, 14, 15, 16, 17, 18};

#pragma once
enum {
  _REG_EDI = 4,
  _REG_ESI,
  _REG_EBP,
  _REG_ESP,
  _REG_EBX,
  _REG_EDX,
  _REG_ECX,
  _REG_EAX,
  _REG_EIP = 14,
  _REG_UESP = 17
};
struct ucontext_t {
  int head[9];
  struct {
    int __gregs[19];
  } uc_mcontext;
};
constexpr unsigned kExpectedWords[] = {23, 20, 19, 18, 17, 26, 15, 14, 13};

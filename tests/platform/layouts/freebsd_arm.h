#pragma once
enum { _REG_PC = 15, _REG_CPSR };
struct ucontext_t {
  int uc_sigmask[4];
  struct {
    unsigned __gregs[17];
  } uc_mcontext;
};
constexpr unsigned kExpectedWords[] = {19, 4,  5,  6,  7,  8,  9,  10,
                                       11, 12, 13, 14, 15, 16, 17, 18};

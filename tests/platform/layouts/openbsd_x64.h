#pragma once
struct ucontext_t {
  long sc_rdi, sc_rsi, sc_rdx, sc_rcx, sc_r8, sc_r9, sc_r10, sc_r11, sc_r12,
      sc_r13, sc_r14, sc_r15, sc_rbp, sc_rbx, sc_rax, segments[4], sc_trapno,
      sc_err, sc_rip, sc_cs, sc_rflags, sc_rsp;
};
constexpr unsigned kExpectedWords[] = {21, 14, 2, 3, 13, 1, 0,  12, 24,
                                       4,  5,  6, 7, 8,  9, 10, 11};

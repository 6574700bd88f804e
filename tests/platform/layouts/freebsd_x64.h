#pragma once
struct mcontext_t {
  long mc_onstack, mc_rdi, mc_rsi, mc_rdx, mc_rcx, mc_r8, mc_r9, mc_rax, mc_rbx,
      mc_rbp, mc_r10, mc_r11, mc_r12, mc_r13, mc_r14, mc_r15, trap[3], mc_err,
      mc_rip, mc_cs, mc_rflags, mc_rsp;
};
struct ucontext_t {
  long uc_sigmask[2];
  mcontext_t uc_mcontext;
};
constexpr unsigned kExpectedWords[] = {22, 9, 5,  6,  10, 4,  3,  11, 25,
                                       7,  8, 12, 13, 14, 15, 16, 17};

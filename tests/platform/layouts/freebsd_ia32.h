#pragma once
struct mcontext_t {
  int mc_onstack, segments[4], mc_edi, mc_esi, mc_ebp, mc_isp, mc_ebx, mc_edx,
      mc_ecx, mc_eax, mc_trapno, mc_err, mc_eip, mc_cs, mc_eflags, mc_esp;
};
struct ucontext_t {
  int uc_sigmask[4];
  mcontext_t uc_mcontext;
};
constexpr unsigned kExpectedWords[] = {19, 16, 15, 14, 13, 22, 11, 10, 9};

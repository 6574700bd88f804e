#pragma once
struct ucontext_t {
  int segments[4], sc_edi, sc_esi, sc_ebp, sc_ebx, sc_edx, sc_ecx, sc_eax,
      sc_eip, sc_cs, sc_eflags, sc_esp;
};
constexpr unsigned kExpectedWords[] = {11, 10, 9, 8, 7, 14, 6, 5, 4};

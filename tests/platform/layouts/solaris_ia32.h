#pragma once
enum { EDI = 4, ESI, EBP, ESP, EBX, EDX, ECX, EAX, EIP = 14, UESP = 17 };
struct ucontext_t {
  struct {
    int gregs[19];
  } uc_mcontext;
};
constexpr unsigned kExpectedWords[] = {14, 11, 10, 9, 8, 17, 6, 5, 4};

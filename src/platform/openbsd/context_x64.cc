#include <sys/signal.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const ucontext_t& r = *static_cast<const ucontext_t*>(context);
  SetRegisters(registers, Field(r.sc_rip), r.sc_rax, r.sc_rdx, r.sc_rcx,
               r.sc_rbx, r.sc_rsi, r.sc_rdi, r.sc_rbp, r.sc_rsp, r.sc_r8,
               r.sc_r9, r.sc_r10, r.sc_r11, r.sc_r12, r.sc_r13, r.sc_r14,
               r.sc_r15);
}

}  // namespace tickwalk::internal

#include <ucontext.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const mcontext_t& r = static_cast<const ucontext_t*>(context)->uc_mcontext;
  SetRegisters(registers, Field(r.mc_rip), r.mc_rax, r.mc_rdx, r.mc_rcx,
               r.mc_rbx, r.mc_rsi, r.mc_rdi, r.mc_rbp, r.mc_rsp, r.mc_r8,
               r.mc_r9, r.mc_r10, r.mc_r11, r.mc_r12, r.mc_r13, r.mc_r14,
               r.mc_r15);
}

}  // namespace tickwalk::internal

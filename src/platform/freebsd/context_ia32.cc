#include <ucontext.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const mcontext_t& r = static_cast<const ucontext_t*>(context)->uc_mcontext;
  SetRegisters(registers, Field(r.mc_eip), r.mc_eax, r.mc_ecx, r.mc_edx,
               r.mc_ebx, r.mc_esp, r.mc_ebp, r.mc_esi, r.mc_edi);
}

}  // namespace tickwalk::internal

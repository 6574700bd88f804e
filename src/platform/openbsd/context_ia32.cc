#include <sys/signal.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const ucontext_t& r = *static_cast<const ucontext_t*>(context);
  SetRegisters(registers, Field(r.sc_eip), r.sc_eax, r.sc_ecx, r.sc_edx,
               r.sc_ebx, r.sc_esp, r.sc_ebp, r.sc_esi, r.sc_edi);
}

}  // namespace tickwalk::internal

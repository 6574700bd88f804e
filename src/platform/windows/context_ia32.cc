#include "platform/context.h"
#include "platform/context_fields.h"
#include "platform/windows/win32.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const CONTEXT& r = *static_cast<const CONTEXT*>(context);
  SetRegisters(registers, Field(r.Eip), r.Eax, r.Ecx, r.Edx, r.Ebx, r.Esp,
               r.Ebp, r.Esi, r.Edi);
}

}  // namespace tickwalk::internal

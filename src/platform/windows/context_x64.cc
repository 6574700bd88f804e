#include "platform/context.h"
#include "platform/context_fields.h"
#include "platform/windows/win32.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const CONTEXT& r = *static_cast<const CONTEXT*>(context);
  SetRegisters(registers, Field(r.Rip), r.Rax, r.Rdx, r.Rcx, r.Rbx, r.Rsi,
               r.Rdi, r.Rbp, r.Rsp, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13,
               r.R14, r.R15);
}

}  // namespace tickwalk::internal

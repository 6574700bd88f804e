#include <ucontext.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  // ESP is the kernel's own stack pointer.
  const auto& r = static_cast<const ucontext_t*>(context)->uc_mcontext.__gregs;
  SetRegisters(registers, Field(r[_REG_EIP]), r[_REG_EAX], r[_REG_ECX],
               r[_REG_EDX], r[_REG_EBX], r[_REG_UESP], r[_REG_EBP], r[_REG_ESI],
               r[_REG_EDI]);
}

}  // namespace tickwalk::internal

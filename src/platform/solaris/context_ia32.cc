#include <sys/regset.h>
#include <ucontext.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  // ESP is the kernel's own stack pointer.
  const auto& r = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  SetRegisters(registers, Field(r[EIP]), r[EAX], r[ECX], r[EDX], r[EBX],
               r[UESP], r[EBP], r[ESI], r[EDI]);
}

}  // namespace tickwalk::internal

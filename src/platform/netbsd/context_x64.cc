#include <ucontext.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const auto& r = static_cast<const ucontext_t*>(context)->uc_mcontext.__gregs;
  SetRegisters(registers, Field(r[_REG_RIP]), r[_REG_RAX], r[_REG_RDX],
               r[_REG_RCX], r[_REG_RBX], r[_REG_RSI], r[_REG_RDI], r[_REG_RBP],
               r[_REG_RSP], r[_REG_R8], r[_REG_R9], r[_REG_R10], r[_REG_R11],
               r[_REG_R12], r[_REG_R13], r[_REG_R14], r[_REG_R15]);
}

}  // namespace tickwalk::internal

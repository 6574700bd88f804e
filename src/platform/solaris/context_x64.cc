#include <sys/regset.h>
#include <ucontext.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const auto& r = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  SetRegisters(registers, Field(r[REG_RIP]), r[REG_RAX], r[REG_RDX], r[REG_RCX],
               r[REG_RBX], r[REG_RSI], r[REG_RDI], r[REG_RBP], r[REG_RSP],
               r[REG_R8], r[REG_R9], r[REG_R10], r[REG_R11], r[REG_R12],
               r[REG_R13], r[REG_R14], r[REG_R15]);
}

}  // namespace tickwalk::internal

#include <ucontext.h>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const auto& r = static_cast<const ucontext_t*>(context)->uc_mcontext.__gregs;
  SetRegisterArray(registers,
                   WithThumbBit(Field(r[_REG_PC]), Field(r[_REG_CPSR])), r, 15);
}

}  // namespace tickwalk::internal

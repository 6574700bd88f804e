#include <ucontext.h>

#include "platform/context.h"

namespace tickwalk::internal {

bool ProbeFiberEntry(AddressRange stack, RegisterFile* registers) noexcept {
  ucontext_t context = {};
  if (getcontext(&context) != 0) return false;
  context.uc_stack.ss_sp = ToPointer(stack.begin);
  context.uc_stack.ss_size = stack.size();
  context.uc_link = nullptr;
  makecontext(
      &context, [] {}, 0);
  ReadContext(&context, registers);
  return true;
}

}  // namespace tickwalk::internal

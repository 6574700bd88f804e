#ifndef TICKWALK_UNWIND_STACK_COPY_H_
#define TICKWALK_UNWIND_STACK_COPY_H_

#include <map>
#include <utility>
#include <vector>

#include "base/memory_reader.h"
#include "unwind/stack_reader.h"

namespace tickwalk::internal {

// Copies the parts of a stack that a walk asks for, up to 8 MiB above `sp`. So
// a huge frame costs nothing. Not signal-safe.
class StackCopy final : public StackParts {
 public:
  StackCopy(uintptr_t sp, MemoryReader read)
      : sp_(sp), read_(std::move(read)) {}
  virtual ~StackCopy() = default;

  CopiedStack Top() noexcept { return Around(sp_); }
  CopiedStack Around(uintptr_t address) noexcept override;

 private:
  const uintptr_t sp_;
  const MemoryReader read_;
  std::map<uintptr_t, std::vector<uintptr_t>> parts_;  // By their addresses.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_STACK_COPY_H_

#ifndef TICKWALK_EH_FRAME_BUILDER_H_
#define TICKWALK_EH_FRAME_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tickwalk/export.h"

namespace tickwalk {

// Writes the .eh_frame data of one generated function, for this CPU. It starts
// with the frame as a call leaves it. Tell it of each instruction that changes
// that, in order, by the code offset just after the instruction.
//
// The cfa is the caller's sp. A mistake makes Finish return data that
// CodeCreated refuses. Not signal-safe; use it from one thread at a time.
class TICKWALK_API EhFrameBuilder {
 public:
  enum class Register { kSp, kFp, kLink };

  // From `offset` on, the cfa is `base` plus `distance`.
  void SetCfa(size_t offset, Register base, size_t distance) noexcept;
  // From `offset` on, the caller's value of the register is `distance` below
  // the cfa.
  void Saved(size_t offset, Register reg, size_t distance) noexcept;
  // From `offset` on, it is in the register again.
  void Restored(size_t offset, Register reg) noexcept;

  // Empty only if there is no memory.
  std::vector<uint8_t> Finish(size_t code_size) const noexcept;

 private:
  void Append(size_t offset, uint8_t opcode, Register reg,
              const size_t* operand) noexcept;

  std::vector<uint8_t> instructions_;
  size_t offset_ = 0;
  bool is_valid_ = true;
};

}  // namespace tickwalk

#endif  // TICKWALK_EH_FRAME_BUILDER_H_

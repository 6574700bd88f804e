#include "guests/interpreter_runs.h"

#include "base/memory_view.h"

namespace tickwalk::internal {

void HideGeneratedFrames(const NativeStack& stack, AddressRange callers,
                         GuestFrameWriter& out) noexcept {
  for (size_t i = 0; i < stack.frames.size() && !out.is_full(); ++i) {
    if (stack.IsGeneratedFor(callers, i)) out.Hide(i);
  }
}

std::optional<RuntimeStep> SearchForCaller(GuestMemory& memory,
                                           const Frame& frame,
                                           StackReader& stack,
                                           AddressRange callers,
                                           size_t max_words) noexcept {
  uintptr_t pc = 0;
  for (uintptr_t slot = frame.sp;
       slot < frame.sp + max_words * kWordSize && stack.Read(slot, &pc);
       slot += kWordSize) {
    uint8_t bytes[16];
    const uintptr_t begin = pc - sizeof bytes / 2;
    MemoryView code({begin, begin + sizeof bytes}, bytes);
    if ((slot + kWordSize) % Cpu::kCallAlignment != 0 ||
        !callers.Contains(pc) || !memory.Copy(begin, bytes, sizeof bytes) ||
        !Cpu::FollowsCall(code, pc))
      continue;
    const uintptr_t fp = frame.fp + kWordSize == slot
                             ? stack.Read(frame.fp).value_or(0)
                             : frame.fp;
    return RuntimeStep{{pc, slot + kWordSize, fp, Frame::kUnknown, 0, false},
                       /*is_runtimes=*/false,
                       /*is_guess=*/true};
  }
  return std::nullopt;
}

}  // namespace tickwalk::internal

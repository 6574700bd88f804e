#include "guests/guest.h"

namespace tickwalk::internal {

const GuestRuntime& RuntimeAt(size_t number) noexcept {
  static constexpr const GuestRuntime* kAll[] = {
#define TICKWALK_RUNTIME(runtime) &(runtime),
#include "guests/list.inc"
#undef TICKWALK_RUNTIME
  };
  return *kAll[number];
}

bool GuestSymbols::HasRuntime(size_t number) {
  const char* symbol = RuntimeAt(number).symbol;
  return symbol != nullptr && Find(symbol) != 0;
}

bool GuestList::Holds(GuestMemory& memory, uintptr_t address,
                      bool is_in_file) const noexcept {
  return std::ranges::any_of(by_runtime, [&](Guest* guest) {
    return guest != nullptr && guest->Holds(memory, address, is_in_file);
  });
}

std::optional<RuntimeStep> GuestList::StepOut(
    GuestMemory& memory, const Frame& frame, bool is_innermost,
    StackReader& stack) const noexcept {
  // One of them holds the frame, so the last need not be asked.
  Guest* holder = nullptr;
  for (Guest* next : by_runtime) {
    if (next == nullptr) continue;
    if (holder != nullptr &&
        (holder->Holds(memory, frame.lookup_address(), false) ||
         holder->Holds(memory, frame.lookup_address(), true)))
      break;
    holder = next;
  }
  return holder->StepOut(memory, frame, is_innermost, stack);
}

size_t GuestList::ReadFrames(GuestMemory& memory, const NativeStack& stack,
                             std::span<char> room) const noexcept {
  GuestFrameWriter out(room);
  for (size_t number = 0; number < kRuntimeCount; ++number) {
    if (by_runtime[number] == nullptr) continue;
    out.StartRuntime(number);
    by_runtime[number]->ReadFrames(memory, stack, out);
  }
  return out.size();
}

}  // namespace tickwalk::internal

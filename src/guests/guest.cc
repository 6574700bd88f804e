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

bool GuestList::Holds(GuestMemory& memory, uintptr_t address,
                      bool is_in_file) const noexcept {
  return std::ranges::any_of(entries(), [&](const Entry& entry) {
    return entry.guest->Holds(memory, address, is_in_file);
  });
}

// Some runtimes claim all code that is in no file, so several may hold a frame.
std::optional<RuntimeStep> GuestList::StepOut(
    GuestMemory& memory, const Frame& frame, bool is_innermost,
    StackReader& stack) const noexcept {
  for (const auto& [runtime, guest] : entries()) {
    if (count_ > 1 && !guest->Holds(memory, frame.lookup_address(), false) &&
        !guest->Holds(memory, frame.lookup_address(), true))
      continue;
    const std::optional<RuntimeStep> step =
        guest->StepOut(memory, frame, is_innermost, stack);
    if (step || !RuntimeAt(runtime).claims_any_code) return step;
  }
  return std::nullopt;
}

size_t GuestList::ReadFrames(GuestMemory& memory, const NativeStack& stack,
                             std::span<char> room) const noexcept {
  GuestFrameWriter out(room);
  for (const auto& [runtime, guest] : entries()) {
    out.StartRuntime(runtime);
    guest->ReadFrames(memory, stack, out);
  }
  return out.size();
}

void GuestList::Add(Entry entry) noexcept {
  if (count_ == kCapacity) return;
  size_t place = count_++;
  for (; place > 0 && entries_[place - 1].runtime > entry.runtime; --place)
    entries_[place] = entries_[place - 1];
  entries_[place] = entry;
}

}  // namespace tickwalk::internal

#include "record/outside/outside_guest.h"

#include <algorithm>

#include "symbols/elf/symbol_table.h"

namespace tickwalk::internal {
namespace {

class FileSymbols final : public GuestSymbols {
 public:
  FileSymbols(const ElfFile& file, uintptr_t bias, AddressRange code)
      : file_(file), bias_(bias), code_(code) {}

  uintptr_t Find(const char* name) override {
    const uint64_t address = FindSymbol(file_, name);
    return address != 0 ? static_cast<uintptr_t>(address + bias_) : 0;
  }
  AddressRange CodeAround(uintptr_t /*function*/) override { return code_; }

 private:
  const ElfFile& file_;
  const uintptr_t bias_;
  const AddressRange code_;
};

class OtherMemory final : public GuestMemory {
 public:
  explicit OtherMemory(const MemoryReader& read) : read_(read) {}

  // The bound keeps damaged lists from holding a thread for long.
  bool Copy(uintptr_t from, void* to, size_t size) noexcept override {
    return --reads_left_ > 0 && read_(from, to, size) == size;
  }

 private:
  const MemoryReader& read_;
  int reads_left_ = 20'000;
};

}  // namespace

bool HoldsAGuest(const ElfFile& file) {
  FileSymbols symbols(file, 0, {});
  return HasGuest(symbols);
}

std::string OutsideGuest::ReadFrames(const MemoryReader& read,
                                     const NativeStack& stack, bool is_still) {
  if (std::ranges::none_of(stack.frames, [this](void* frame) {
        return module_.segment.Contains(ToAddress(frame));
      }))
    return {};
  char room[kMaxGuestFramesSize];
  GuestFrameWriter out(room);
  if (is_still) {
    OtherMemory memory(read);
    FileSymbols symbols(*module_.stored->elf, module_.bias, module_.segment);
    if (!guest_) guest_ = FindGuest(symbols, memory);
    if (guest_) guest_->ReadFrames(memory, stack, out);
  } else {
    out.Explain(
        "only native frames are shown, since perf events do not stop a "
        "thread. Give -p that very process, where ptrace is allowed, or run "
        "the program under record without --outside");
  }
  return {room, out.size()};
}

}  // namespace tickwalk::internal

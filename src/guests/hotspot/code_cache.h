#ifndef TICKWALK_GUESTS_HOTSPOT_CODE_CACHE_H_
#define TICKWALK_GUESTS_HOTSPOT_CODE_CACHE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "guests/hotspot/layout.h"

namespace tickwalk::internal {

// One piece of HotSpot's generated code.
struct CodeBlob {
  uintptr_t address = 0;  // Of its header.
  AddressRange code;
  // With the return address. It is 0 for most stubs, whose frames vary.
  uintptr_t frame_size = 0;
  uintptr_t prologue_end = 0;  // 0 if it is not known.
  bool is_method = false;
};

// HotSpot never unmaps what it has committed of its code cache, so any address
// within those bounds can be read in place. Signal-safe.
class CodeCache {
 public:
  CodeCache(const HotSpotLayout& layout, GuestMemory& memory)
      : layout_(layout), reader_(memory, GuestReader::Access::kPermanent) {}

  // All that is reserved. It is empty until the VM has started.
  AddressRange range() const {
    const uintptr_t begin = reader_.Read(layout_.code_begin);
    return {begin, begin != 0 ? reader_.Read(layout_.code_end) : 0};
  }
  bool IsInterpreter(uintptr_t pc) const noexcept;
  // The stub through which the VM calls Java has this one return address.
  bool IsCallStub(uintptr_t pc) const {
    return pc != 0 && pc == reader_.Read(layout_.call_stub_return);
  }
  std::optional<CodeBlob> Find(uintptr_t address) const noexcept;

  // A frame whose code has been thrown away returns here instead.
  bool IsDeoptHandler(const CodeBlob& blob, uintptr_t pc) const noexcept;
  // The name is put in `room`.
  std::string_view NameOf(const CodeBlob& blob,
                          std::span<char> room) const noexcept;
  // Copies as much of the code from `address` on as fits. Returns how much.
  size_t CopyCode(const CodeBlob& blob, uintptr_t address,
                  std::span<uint8_t> room) const noexcept;

 private:
  std::optional<CodeBlob> FindInHeap(uintptr_t heap, AddressRange committed,
                                     uintptr_t address) const;

  const HotSpotLayout& layout_;
  const GuestReader reader_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_CODE_CACHE_H_

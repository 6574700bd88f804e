#ifndef TICKWALK_GUESTS_HOTSPOT_METHODS_H_
#define TICKWALK_GUESTS_HOTSPOT_METHODS_H_

#include <cstdint>
#include <optional>

#include "guests/hotspot/layout.h"

namespace tickwalk::internal {

// A method's name, file and lines. Signal-safe.
class JavaMethod {
 public:
  // Unset if no method is there.
  static std::optional<JavaMethod> At(const HotSpotLayout& layout,
                                      GuestReader reader,
                                      uintptr_t address) noexcept;

  AddressRange bytecode() const { return bytecode_; }
  // `last_file` is that of the frame before, and is updated.
  void WriteFrame(uint32_t bytecode_index, uintptr_t* last_file,
                  GuestFrameWriter& out) const noexcept;

 private:
  JavaMethod(const HotSpotLayout& layout, GuestReader reader)
      : layout_(layout), reader_(reader) {}

  uintptr_t SymbolInPool(uintptr_t index_address) const;
  uint32_t LineAt(uint32_t bytecode_index) const;
  void WriteSymbol(uintptr_t symbol, GuestFrameWriter& out) const;

  const HotSpotLayout& layout_;
  GuestReader reader_;
  uintptr_t const_method_ = 0;
  uintptr_t pool_ = 0;
  uintptr_t name_ = 0;
  uintptr_t class_name_ = 0;
  AddressRange bytecode_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_METHODS_H_

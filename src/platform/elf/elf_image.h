// Reads a loaded ELF module's headers.
#ifndef TICKWALK_PLATFORM_ELF_ELF_IMAGE_H_
#define TICKWALK_PLATFORM_ELF_ELF_IMAGE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/address.h"
#include "platform/modules.h"

namespace tickwalk::internal {

struct ElfImage {
  Module module;
  uintptr_t bias = 0;
  uint64_t code_file_offset = 0;
  AddressRange build_id;
  AddressRange dynamic;
};

// From the loader's own list, while it is held: reads the module in place.
ElfImage ReadListedImage(uintptr_t bias, const void* program_headers,
                         size_t count) noexcept;

// From a file header that may be gone, or be another's by now. Signal-safe.
bool ReadUnloadableImage(uintptr_t base, ElfImage* image) noexcept;

// The .eh_frame section of the file at `path`, as the file has its address.
AddressRange FindEhFrameSection(const char* path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_ELF_ELF_IMAGE_H_

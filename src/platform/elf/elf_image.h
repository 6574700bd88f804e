// Reads a loaded ELF module's headers.
#ifndef TICKWALK_PLATFORM_ELF_ELF_IMAGE_H_
#define TICKWALK_PLATFORM_ELF_ELF_IMAGE_H_

#include <cstddef>
#include <cstdint>

#include "base/address.h"
#include "platform/modules.h"

namespace tickwalk::internal {

// What the headers say that a walk does not need.
struct ElfDetails {
  uintptr_t bias = 0;
  uint64_t code_file_offset = 0;
  AddressRange build_id;
  AddressRange dynamic;
};

struct ElfImage : ElfDetails {
  Module module;
};

// Reads a module in place. The caller holds the loader's lock, so it stays.
ElfImage ReadListedImage(uintptr_t bias, const void* program_headers,
                         size_t count) noexcept;

// Reads a module that may be unloaded or replaced meanwhile. Signal-safe.
bool ReadUnloadableImage(uintptr_t base, Module* module,
                         ElfDetails* image) noexcept;

// The .eh_frame section of the file at `path`, as the file has its address.
AddressRange FindEhFrameSection(const char* path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_ELF_ELF_IMAGE_H_

#ifndef TICKWALK_PLATFORM_WINDOWS_PE_IMAGE_H_
#define TICKWALK_PLATFORM_WINDOWS_PE_IMAGE_H_

#include <cstdint>

#include "base/compiler.h"
#include "platform/modules.h"

namespace tickwalk::internal {

struct PeImage {
  Module module;
  // What symbol servers know a file by: its time stamp and size, and its
  // checksum.
  uint32_t build_id[3] = {};
  uint32_t code_file_offset = 0;
  uintptr_t imports = 0;
};

// Reads a mapped image's headers, through fault-free copies. Takes no lock.
TICKWALK_CORE_PRIVATE bool ReadPeImage(uintptr_t base, PeImage* image) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_WINDOWS_PE_IMAGE_H_

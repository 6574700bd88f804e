#ifndef TICKWALK_PROCESS_MEMORY_IMAGE_H_
#define TICKWALK_PROCESS_MEMORY_IMAGE_H_

#include <cstdint>
#include <string>

#include "base/memory_reader.h"

namespace tickwalk::internal {

// Makes a module's file again from what is loaded of it, for when the file
// itself has been replaced. That gives its code, unwind tables, build id and
// exported names. `address` is that of its first byte. The result is
// empty if no module is there.
std::string CopyLoadedModule(const MemoryReader& read, uintptr_t address);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_MEMORY_IMAGE_H_

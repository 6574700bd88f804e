// The dynamic loader's list of modules.
#ifndef TICKWALK_PLATFORM_ELF_LOADER_H_
#define TICKWALK_PLATFORM_ELF_LOADER_H_

#include <cstdint>
#include <functional>
#include <string>

#include "platform/elf/elf_image.h"
#include "platform/exports.h"

namespace tickwalk::internal {

// In the order of loading, the executable first. No module is unloaded during a
// visit. `name` is as the loader has it: empty or relative at times.
void ForEachLoadedImage(
    const std::function<void(const ElfImage&, const char* name)>& visit);

// Each system's own folder defines these. A field is 0 if it is not known, or
// not needed there.
struct ProcessStart {
  uintptr_t program_entry = 0;
  uintptr_t loader_base = 0;
  uintptr_t vdso_base = 0;
  uintptr_t thread_routine = 0;
  uintptr_t first_link = 0;  // Of the loader's list of link_maps.
};
ProcessStart QueryProcessStart() noexcept;
// Opens the running executable, whatever has become of its name.
std::string ExecutableLink();
// Its absolute path, if that is quick to find. Else empty.
std::string ExecutablePath();
// The absolute path of the file mapped at `address`, or empty.
std::string MappedFilePath(uintptr_t address);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_ELF_LOADER_H_

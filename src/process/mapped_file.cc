#include "process/mapped_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <system_error>

#include "process/memory_image.h"
#include "process/spare_descriptors.h"

namespace tickwalk::internal {
namespace {

HeldFile CopyFromMemory(uint64_t thread, const MemoryMapping& mapping) {
  const MemoryReader read = ReaderOf(thread);
  // A linker may leave a few pages between the header's segment and the code.
  for (uintptr_t gap = 0; gap <= 16 * kMinPageSize; gap += kMinPageSize) {
    std::string image = CopyLoadedModule(
        read,
        static_cast<uintptr_t>(mapping.range.begin - mapping.offset - gap));
    if (!image.empty()) return {ElfFile::FromImage(image), {}, image};
  }
  return {};
}

}  // namespace

std::string HeldFile::stable_path() const {
  return descriptor ? fmt::format("/proc/self/fd/{}", descriptor.number()) : "";
}

HeldFile HoldFile(const std::string& path, uint64_t inode) try {
  HeldFile held = {
      nullptr,
      UnlessScarce(Descriptor(open(path.c_str(), O_PATH | O_CLOEXEC)))};
  struct stat status = {};
  if (!held.descriptor || fstat(held.descriptor.number(), &status) != 0 ||
      (inode != 0 && status.st_ino != inode))
    return {};
  held.elf = ElfFile::Open(held.stable_path());
  return held.elf ? std::move(held) : HeldFile();
} catch (const std::system_error&) {
  return {};  // No descriptor was free.
}

HeldFile HoldMappedFile(uint64_t thread, const MemoryMapping& mapping) {
  const std::string folder = fmt::format("/proc/{}/", thread);
  const std::string in_root = folder + "root" + mapping.plain_path();
  // The last needs privilege.
  for (const std::string& place :
       {in_root, folder + "exe", mapping.plain_path(),
        fmt::format("{}map_files/{:x}-{:x}", folder, mapping.range.begin,
                    mapping.range.end)}) {
    if (HeldFile held = HoldFile(place, mapping.inode); held.elf) return held;
  }
  // The process may still have a descriptor of a file that has no name.
  if (mapping.plain_path() != mapping.path) {
    for (const uint64_t number : ListIds(folder + "fd")) {
      if (HeldFile held =
              HoldFile(fmt::format("{}fd/{}", folder, number), mapping.inode);
          held.elf)
        return held;
    }
  }
  // The file has been replaced, or its file system has other inode numbers than
  // the one below it. The build id tells which.
  HeldFile loaded = CopyFromMemory(thread, mapping);
  HeldFile named = loaded.elf ? HoldFile(in_root) : HeldFile();
  return named.elf && !named.elf->BuildId().empty() &&
                 named.elf->BuildId() == loaded.elf->BuildId()
             ? std::move(named)
             : std::move(loaded);
}

}  // namespace tickwalk::internal

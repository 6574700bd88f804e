#ifndef TICKWALK_PROCESS_MAPPED_FILE_H_
#define TICKWALK_PROCESS_MAPPED_FILE_H_

#include <memory>
#include <string>

#include "platform/posix/descriptor.h"
#include "process/proc_files.h"
#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {

// A module's file, held so that it can be read later even if it is deleted.
struct HeldFile {
  // Opens it again for as long as this lives. Empty for a copy from memory.
  std::string stable_path() const;

  std::shared_ptr<const ElfFile> elf;  // Null if nothing was found.
  Descriptor descriptor = {};
  std::string image = {};  // In place of the file, as much of it as is loaded.
};

// Any ELF file at that path, or with an `inode` only that one.
HeldFile HoldFile(const std::string& path, uint64_t inode = 0);

// The very file that a process has mapped, though it be in another mount
// namespace, have been replaced or deleted, or never have had a name. `thread`
// is any of the process's threads.
HeldFile HoldMappedFile(uint64_t thread, const MemoryMapping& mapping);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_MAPPED_FILE_H_

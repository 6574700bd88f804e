#ifndef TICKWALK_RECORD_OUTSIDE_MODULE_STORE_H_
#define TICKWALK_RECORD_OUTSIDE_MODULE_STORE_H_

#include <map>
#include <memory>
#include <vector>

#include "guests/guest.h"
#include "platform/modules.h"
#include "platform/posix/descriptor.h"
#include "record/proc_files.h"
#include "symbols/elf/go_table.h"

namespace tickwalk::internal {

// A file that some process has mapped as code.
struct StoredModule {
  Descriptor descriptor;  // Keeps the file, so that names can be read later.
  std::shared_ptr<const ElfFile> elf;
  std::unique_ptr<GoTable> go;
  const GuestRuntime* guest_runtime = nullptr;
  ModuleFile file;  // Without its addresses.
  // The file's own address that a makecontext fiber returns to, or 0.
  uint64_t fiber_return_address = 0;
};

// One executable mapping of one process.
struct PlacedModule {
  CodeMapping mapping;
  // The rest is set only if its file was found.
  std::shared_ptr<const StoredModule> stored = nullptr;
  uintptr_t bias = 0;
  AddressRange segment = {};  // The mapping may be only a part of it.
  uint64_t segment_offset = 0;

  AddressRange code() const {
    return {std::max(segment.begin, mapping.range.begin),
            std::min(segment.end, mapping.range.end)};
  }
  uintptr_t identity() const;
  ModuleFile Describe() const;
};

// Finds the very file that a process has mapped, though it be in another mount
// namespace or have been replaced. Each is opened once.
class ModuleStore {
 public:
  ModuleStore();
  // `thread` is any of the process's threads.
  PlacedModule Place(uint64_t thread, const CodeMapping& mapping);

 private:
  std::shared_ptr<const StoredModule> Find(uint64_t thread,
                                           const CodeMapping& mapping);

  std::shared_ptr<const StoredModule> vdso_;
  // By device and inode.
  std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<const StoredModule>>
      modules_;
  std::vector<std::shared_ptr<const StoredModule>> replaced_;
  uint64_t count_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_OUTSIDE_MODULE_STORE_H_

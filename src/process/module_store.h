#ifndef TICKWALK_PROCESS_MODULE_STORE_H_
#define TICKWALK_PROCESS_MODULE_STORE_H_

#include <map>
#include <memory>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "guests/guest.h"
#include "guests/guest_table.h"
#include "model/module_catalog.h"
#include "platform/modules.h"
#include "platform/posix/descriptor.h"
#include "process/proc_files.h"
#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {

// A file that some process has mapped as code.
struct StoredModule {
  Descriptor descriptor;  // Keeps the file, so that names can be read later.
  std::shared_ptr<const ElfFile> elf;
  std::unique_ptr<GuestTable> guest_table;
  std::vector<size_t>
      runtimes;     // The numbers of those that are read from memory.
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
  // From its first code segment to its last. The mapping may be a part of it.
  AddressRange span = {};
  uint64_t span_offset = 0;

  AddressRange code() const {
    return {std::max(span.begin, mapping.range.begin),
            std::min(span.end, mapping.range.end)};
  }
  uintptr_t identity() const { return stored->file.identity; }
  ModuleFile Describe() const;
};

// Opens other processes' modules, and holds each file until the end.
class ModuleStore {
 public:
  explicit ModuleStore(ModuleCatalog& catalog);

  // For a module that the process has described itself. It goes into the
  // catalog.
  void Open(uint64_t process, ModuleFile file);
  // Finds the module in a mapping, and where it lies.
  // `thread` is any of the process's threads. `likely_biases` are those of the
  // file's other mappings in that process.
  PlacedModule Place(uint64_t thread, const CodeMapping& mapping,
                     std::span<const uintptr_t> likely_biases = {});

 private:
  std::shared_ptr<const StoredModule> Find(uint64_t thread,
                                           const MemoryMapping& mapping);

  ModuleCatalog& catalog_;
  std::vector<Descriptor> held_files_;  // Of described modules.
  // Those that have been looked for: by identity, the loader's name for each,
  // and the process if that name means another file in another process.
  std::set<std::tuple<uintptr_t, std::string, uint64_t>> sought_;
  std::shared_ptr<const StoredModule> vdso_;
  // By device and inode.
  std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<const StoredModule>>
      modules_;
  std::vector<std::shared_ptr<const StoredModule>> replaced_;
  uint64_t count_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_MODULE_STORE_H_

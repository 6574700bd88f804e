// The executable and its libraries.
#ifndef TICKWALK_PLATFORM_MODULES_H_
#define TICKWALK_PLATFORM_MODULES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/compiler.h"

namespace tickwalk::internal {

// What unwinding needs to know of a module. All addresses are as loaded.
struct Module {
  static constexpr size_t kMaxRanges = 4;
  // In `identity`: it comes from a build id, so equal ones mean equal code.
  static constexpr uintptr_t kHasBuildId = 1;

  uintptr_t base = 0;      // Of its file header.
  uintptr_t identity = 0;  // The same wherever the file is loaded.
  AddressRange code;       // From its first instruction to its last.
  AddressRange readable[kMaxRanges];
  uintptr_t entry_point = 0;     // Where the process starts, if it is in here.
  uintptr_t thread_routine = 0;  // The same for threads.
  AddressRange own_table;        // .ARM.exidx or .pdata
  AddressRange eh_frame_hdr;
  AddressRange eh_frame;   // Known only where there is no header.
  bool permanent = false;  // Never unloaded, so safe to read in place.

  // Segments come in rising order. Those on touching pages become one range.
  void AddReadable(AddressRange segment) {
    for (AddressRange& range : readable) {
      if (range.empty()) {
        range = segment;
        return;
      }
      if (AlignDown(segment.begin, kMinPageSize) <=
          AlignUp(range.end, kMinPageSize)) {
        range.end = segment.end;
        return;
      }
    }
  }

  AddressRange ReadableAround(uintptr_t address) const {
    for (const AddressRange& range : readable) {
      if (range.Contains(address)) return range;
    }
    return {};
  }
};

// The modules that the process started with, and tickwalk's own.
std::vector<Module> ListPermanentModules();

// Describes the module whose code holds `pc`, reading it only through
// fault-free copies: it may be unloaded at any moment. Signal-safe.
bool FindUnloadableModule(uintptr_t pc, Module* module) noexcept;

// What naming needs to know of a module.
struct ModuleFile {
  std::string path;
  std::string build_id;  // Raw bytes; empty if it has none.
  uintptr_t base = 0;
  uintptr_t identity = 0;

  AddressRange code;
  uint64_t code_file_offset = 0;
  std::string image;  // The whole file, if it is only in memory: the vDSO.
  // Opens the file that was loaded even if `path` has been replaced since.
  std::string stable_path;
  bool is_program = false;
};

// A ModuleFile that a signal handler can write.
struct ModuleNote {
  uintptr_t identity;
  uintptr_t code_begin;
  uintptr_t code_end;
  uint64_t code_file_offset;
  size_t build_id_size;
  size_t path_size;
  char build_id[64];
  char path[4096];
};

// False too where the system cannot name a module without a lock. Signal-safe.
bool DescribeUnloadableModule(uintptr_t pc, ModuleNote* note) noexcept;

// Updates `files` if anything was loaded or unloaded since `*version`, which
// starts at 0, and returns whether it did.
TICKWALK_CORE_PRIVATE bool ListModuleFiles(uint64_t* version,
                                           std::vector<ModuleFile>* files);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_MODULES_H_

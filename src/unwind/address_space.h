// What a walk reads apart from the stack: modules, generated code and the cache
// of their unwind rules. Signal-safe unless marked.
#ifndef TICKWALK_UNWIND_ADDRESS_SPACE_H_
#define TICKWALK_UNWIND_ADDRESS_SPACE_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/memory_view.h"
#include "dwarf/eh_frame.h"
#include "dwarf/unwind_row.h"
#include "platform/modules.h"
#include "runtime/code_index.h"
#include "unwind/rule_board.h"
#include "unwind/rule_cache.h"
#include "unwind/runtime_code.h"

namespace tickwalk::internal {

// A module, with the index of its unwind table.
struct IndexedModule : Module {
  // The readable memory around `address`, in place if that is safe.
  MemoryView View(uintptr_t address) const noexcept {
    return View(ReadableAround(address));
  }
  MemoryView View(AddressRange range) const noexcept;
  // The same, but only its instructions: bytes that merely look like a jump
  // could otherwise lead a scan into data.
  MemoryView CodeView(uintptr_t address) const noexcept {
    const AddressRange around = ReadableAround(address);
    const uintptr_t begin = std::max(around.begin, code.begin);
    return View(
        AddressRange{begin, std::max(begin, std::min(around.end, code.end))});
  }
  bool FindRow(uintptr_t pc, UnwindRow* row) const noexcept;

  // The code of the function at `pc`, as its table has it, or empty.
  AddressRange FindFunction(uintptr_t pc) const noexcept;
  // The longest stretch between two of the table's functions. It reads the
  // whole index.
  TICKWALK_CORE_PRIVATE AddressRange LongestUncoveredCode() const noexcept;

  // Another process's generated code counts as a module with nothing to read.
  bool has_file() const { return !readable[0].empty(); }

  FdeIndex fde_index;
  // The index's entries, if they can be read in place.
  const void* index_entries = nullptr;
  // For another process's module: where each readable range lies in its file.
  const char* const* file_bytes = nullptr;
};

// Modules that stay in place for as long as the table is used.
class ModuleTable {
 public:
  // Not signal-safe.
  void Add(IndexedModule module);
  const IndexedModule* Find(uintptr_t pc) const noexcept;

  // Where a makecontext fiber's function returns to, or 0.
  uintptr_t fiber_return_address = 0;

 private:
  // A private type keeps this vector's code apart from a sanitized host's.
  enum class CodeEnd : uintptr_t {};

  // Kept apart from the modules, so that a search touches few cache lines.
  std::vector<CodeEnd> code_ends_;
  std::vector<IndexedModule> modules_;
  std::vector<std::vector<FdeIndex::Entry>> built_indexes_;
};

struct AddressSpace {
  // This process, as it runs.
  static AddressSpace Own() noexcept;

  // Also finds a library that can be unloaded, and describes it in `storage`.
  const IndexedModule* FindModule(uintptr_t pc,
                                  IndexedModule* storage) const noexcept;
  // The instructions around `address`. `module` is null for code outside any.
  MemoryView CodeView(const IndexedModule* module,
                      uintptr_t address) const noexcept;

  const ModuleTable& permanent_modules;
  CodeIndex& generated_code;
  RuleCache& rules;
  // Whether memory outside those modules can be read. Of another process, only
  // the files of its modules can.
  bool is_live;
  RuntimeCode* runtime_code = nullptr;
  const PostedRules* posted_rules = nullptr;
};

// Lists and indexes this process's permanent modules. It runs as tickwalk is
// loaded, so that a walk needs no call before it. Idempotent, not signal-safe.
void PrepareModules() noexcept;
// Adds the library at `pc`, which the caller has loaded for good. Samples then
// have no marks for it. Not signal-safe.
void MakeModulePermanent(uintptr_t pc);

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_ADDRESS_SPACE_H_

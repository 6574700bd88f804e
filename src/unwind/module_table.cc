#include "unwind/module_table.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <vector>

#include "dwarf/cfi_program.h"
#include "platform/context.h"
#include "platform/memory.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {
namespace {

// A private type keeps its vector's code apart from a sanitized host's.
enum class CodeEnd : uintptr_t {};

// Immutable once published, and never freed.
struct PermanentModules {
  std::vector<CodeEnd> code_ends;  // Apart, so that a search touches few lines.
  std::vector<IndexedModule> modules;
  std::vector<std::vector<FdeIndex::Entry>> built_indexes;
  uintptr_t fiber_return_address = 0;
};

constinit std::atomic<const PermanentModules*> permanent{nullptr};

void ReadIndex(IndexedModule& module) {
  module.fde_index = {};
  if (module.eh_frame_hdr.empty()) return;
  MemoryView header = module.View(module.eh_frame_hdr.begin);
  module.fde_index = ReadFdeIndex(header, module.eh_frame_hdr.begin);
}

void BuildIndex(IndexedModule& module, PermanentModules& owner) {
  MemoryView frames = module.View(module.eh_frame.begin);
  const auto& entries =
      owner.built_indexes.emplace_back(BuildFdeIndex(frames, module.eh_frame));
  module.fde_index = {
      module.eh_frame.begin,
      {ToAddress(entries.data()), ToAddress(entries.data() + entries.size())}};
}

uintptr_t ProbeFiberReturnAddress() {
  alignas(16) uintptr_t words[64] = {};
  const AddressRange stack = {ToAddress(words), ToAddress(std::end(words))};
  RegisterFile registers;
  if (!ProbeFiberEntry(stack, &registers)) return 0;
  if (kHasLinkRegister) return registers.GetOrZero(Cpu::kLink);
  const uintptr_t sp = registers.GetOrZero(Cpu::kSp);
  return stack.Contains(sp, kWordSize) ? LoadForeign(sp) : 0;
}

std::unique_ptr<PermanentModules> ListAndIndex() {
  std::vector<Module> listed = ListPermanentModules();
  std::sort(listed.begin(), listed.end(), [](const Module& a, const Module& b) {
    return a.code.begin < b.code.begin;
  });
  auto table = std::make_unique<PermanentModules>();
  for (const Module& module : listed) {
    table->code_ends.push_back(CodeEnd{module.code.end});
    IndexedModule& indexed =
        table->modules.emplace_back(IndexedModule{module, {}});
    module.eh_frame.empty() ? ReadIndex(indexed) : BuildIndex(indexed, *table);
  }
  table->fiber_return_address = ProbeFiberReturnAddress();
  return table;
}

[[maybe_unused]] const bool prepared_at_load = (PrepareModules(), true);

}  // namespace

MemoryView IndexedModule::View(AddressRange range) const noexcept {
  if (permanent) return {range, ToPointer<const void>(range.begin)};
  return {range, CopyWithoutFault};
}

bool IndexedModule::FindRow(uintptr_t pc, UnwindRow* row) const noexcept {
  uintptr_t address = 0;
  if (permanent) {
    address = SearchFdeIndex(fde_index, pc);
  } else {
    MemoryView entries = View(fde_index.entries);
    address = SearchFdeIndex(entries, fde_index, pc);
  }
  MemoryView frames = View(address);
  Fde fde;
  return address != 0 && ReadFde(frames, address, &fde) &&
         fde.code.Contains(pc) && RunCfiProgram(frames, fde, pc, row);
}

void PrepareModules() noexcept {
  if (permanent.load(std::memory_order_acquire) != nullptr) return;
  try {
    std::unique_ptr<PermanentModules> table = ListAndIndex();
    const PermanentModules* none = nullptr;
    if (permanent.compare_exchange_strong(none, table.get()))
      static_cast<void>(table.release());
  } catch (const std::exception&) {
    // Without memory every module is treated as unloadable, which is only
    // slower.
  }
  RefreshModules();
}

const IndexedModule* FindPermanentModule(uintptr_t pc) noexcept {
  const PermanentModules* table = permanent.load(std::memory_order_acquire);
  if (table == nullptr) return nullptr;
  const auto end = std::upper_bound(table->code_ends.begin(),
                                    table->code_ends.end(), CodeEnd{pc});
  if (end == table->code_ends.end()) return nullptr;
  const IndexedModule& module =
      table->modules[static_cast<size_t>(end - table->code_ends.begin())];
  return module.code.Contains(pc) ? &module : nullptr;
}

const IndexedModule* FindModule(uintptr_t pc, IndexedModule* storage) noexcept {
  if (const IndexedModule* module = FindPermanentModule(pc)) return module;
  if (!FindUnloadableModule(pc, storage)) {
    storage->code = {};
    return nullptr;
  }
  ReadIndex(*storage);
  return storage;
}

uintptr_t FiberReturnAddress() noexcept {
  const PermanentModules* table = permanent.load(std::memory_order_acquire);
  return table != nullptr ? table->fiber_return_address : 0;
}

}  // namespace tickwalk::internal

#include "unwind/address_space.h"

#include <atomic>
#include <exception>
#include <iterator>
#include <memory>

#include "dwarf/cfi_program.h"
#include "platform/context.h"
#include "platform/fork_local.h"
#include "platform/memory.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {
namespace {

constinit Immortal<ModuleTable> no_modules;
// A table never changes once it is published here, and is never freed.
constinit std::atomic<const ModuleTable*> own_modules{&no_modules.value};

void ReadIndex(IndexedModule& module) {
  module.fde_index = {};
  if (module.eh_frame_hdr.empty()) return;
  MemoryView header = module.View(module.eh_frame_hdr.begin);
  module.fde_index = ReadFdeIndex(header, module.eh_frame_hdr.begin);
  module.index_entries = header.InPlace(module.fde_index.entries);
}

// The address of the only record that can cover `pc`, or 0.
uintptr_t SearchIndex(const IndexedModule& module, uintptr_t pc) {
  const FdeIndex& index = module.fde_index;
  if (const uintptr_t begin = ToAddress(module.index_entries))
    return SearchFdeIndex({index.base, {begin, begin + index.entries.size()}},
                          pc);
  MemoryView entries = module.View(index.entries);
  return SearchFdeIndex(entries, index, pc);
}

uintptr_t ProbeFiberReturnAddress() {
  alignas(16) uintptr_t words[64] = {};
  const AddressRange stack = {ToAddress(words), ToAddress(std::end(words))};
  RegisterFile registers;
  if (!ProbeFiberEntry(stack, &registers)) return 0;
  if (kHasLinkRegister) return registers.Get(Cpu::kLink).value_or(0);
  const uintptr_t sp = registers.Get(Cpu::kSp).value_or(0);
  return stack.Contains(sp, kWordSize) ? LoadForeign(sp) : 0;
}

[[maybe_unused]] const bool prepared_at_load = (PrepareModules(), true);

}  // namespace

TICKWALK_HOT MemoryView IndexedModule::View(AddressRange range) const noexcept {
  if (!permanent) return {range, CopyWithoutFault};
  if (file_bytes == nullptr) return {range, ToPointer<const void>(range.begin)};
  for (size_t i = 0; i < kMaxRanges; ++i) {
    if (!readable[i].Contains(range.begin)) continue;
    return {{range.begin, std::min(range.end, readable[i].end)},
            file_bytes[i] + (range.begin - readable[i].begin)};
  }
  return {AddressRange(), CopyWithoutFault};
}

AddressRange IndexedModule::FindFunction(uintptr_t pc) const noexcept {
  const uintptr_t address = SearchIndex(*this, pc);
  MemoryView frames = View(address);
  Fde fde;
  return address != 0 && ReadFde(frames, address, &fde) && fde.code.Contains(pc)
             ? fde.code
             : AddressRange();
}

AddressRange IndexedModule::LongestUncoveredCode() const noexcept {
  const uintptr_t first =
      index_entries != nullptr ? ToAddress(index_entries) : 0;
  AddressRange longest;
  uintptr_t previous = 0;
  for (size_t offset = 0; first != 0 && offset < fde_index.entries.size();
       offset += sizeof(FdeIndex::Entry)) {
    const uintptr_t start =
        Displace(fde_index.base, LoadForeign<int32_t>(first + offset));
    // Only a long distance between two starts is worth reading a record for.
    if (previous != 0 && start - previous > longest.size()) {
      const AddressRange gap = {FindFunction(previous).end, start};
      if (gap.begin != 0 && !gap.empty() && gap.size() > longest.size())
        longest = gap;
    }
    previous = start;
  }
  return longest;
}

bool IndexedModule::FindRow(uintptr_t pc, UnwindRow* row) const noexcept {
  const uintptr_t address = SearchIndex(*this, pc);
  MemoryView frames = View(address);
  Fde fde;
  return address != 0 && ReadFde(frames, address, &fde) &&
         fde.code.Contains(pc) && RunCfiProgram(frames, fde, pc, row);
}

void ModuleTable::Add(IndexedModule module) {
  ReadIndex(module);
  if (!module.eh_frame.empty()) {
    // The linker has left no index, so build one.
    MemoryView frames = module.View(module.eh_frame.begin);
    const auto& entries =
        built_indexes_.emplace_back(BuildFdeIndex(frames, module.eh_frame));
    module.index_entries = entries.data();
    module.fde_index = {module.eh_frame.begin,
                        {ToAddress(entries.data()),
                         ToAddress(entries.data() + entries.size())}};
  }
  const CodeEnd end{module.code.end};
  const auto place =
      std::upper_bound(code_ends_.begin(), code_ends_.end(), end);
  modules_.insert(modules_.begin() + (place - code_ends_.begin()), module);
  code_ends_.insert(place, end);
}

TICKWALK_HOT const IndexedModule* ModuleTable::Find(
    uintptr_t pc) const noexcept {
  const auto end =
      std::upper_bound(code_ends_.begin(), code_ends_.end(), CodeEnd{pc});
  if (end == code_ends_.end()) return nullptr;
  const IndexedModule& module = modules_.begin()[end - code_ends_.begin()];
  return module.code.Contains(pc) ? &module : nullptr;
}

TICKWALK_HOT AddressSpace AddressSpace::Own() noexcept {
  return {*own_modules.load(std::memory_order_acquire),
          code_index,
          rule_cache,
          true,
          own_runtime_code.load(std::memory_order_acquire),
          own_posted_rules.load(std::memory_order_acquire)};
}

const IndexedModule* AddressSpace::FindModule(
    uintptr_t pc, IndexedModule* storage) const noexcept {
  if (const IndexedModule* module = permanent_modules.Find(pc)) return module;
  if (!is_live || !FindUnloadableModule(pc, storage)) {
    storage->code = {};
    return nullptr;
  }
  ReadIndex(*storage);
  return storage;
}

MemoryView AddressSpace::CodeView(const IndexedModule* module,
                                  uintptr_t address) const noexcept {
  return module != nullptr
             ? module->CodeView(address)
             : MemoryView(is_live ? kAllAddresses : AddressRange(),
                          CopyWithoutFault);
}

void PrepareModules() noexcept {
  const ModuleTable* none = &no_modules.value;
  if (own_modules.load(std::memory_order_acquire) != none) return;
  try {
    auto table = std::make_unique<ModuleTable>();
    for (const Module& module : ListPermanentModules())
      table->Add({module, {}});
    table->fiber_return_address = ProbeFiberReturnAddress();
    if (own_modules.compare_exchange_strong(none, table.get()))
      static_cast<void>(table.release());
  } catch (const std::exception&) {
    // Without memory every module is treated as unloadable, which is only
    // slower.
  }
  RefreshModules();
}

void MakeModulePermanent(uintptr_t pc) {
  const ModuleTable* old = own_modules.load(std::memory_order_acquire);
  IndexedModule module;
  if (old->Find(pc) != nullptr || !FindUnloadableModule(pc, &module)) return;
  module.permanent = true;
  auto table = std::make_unique<ModuleTable>(*old);
  table->Add(module);
  if (own_modules.compare_exchange_strong(old, table.get()))
    static_cast<void>(table.release());
}

}  // namespace tickwalk::internal

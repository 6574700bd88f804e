#include "process/process_code.h"

#include "platform/linux/register_layout.h"
#include "symbols/elf/symbol_table.h"

namespace tickwalk::internal {

const PlacedModule* ProcessCode::Find(uintptr_t address) const {
  const auto found = modules_.upper_bound(address);
  return found != modules_.end() &&
                 found->second.mapping.range.Contains(address)
             ? &found->second
             : nullptr;
}

bool ProcessCode::Has(const CodeMapping& mapping) const {
  const PlacedModule* known = Find(mapping.range.begin);
  if (known == nullptr || known->mapping.inode != mapping.inode ||
      known->mapping.device != mapping.device ||
      mapping.range.end > known->mapping.range.end)
    return false;
  // A change of rights on a part of a mapping is reported like a new one.
  return mapping.inode == 0 ||
         mapping.offset - known->mapping.offset ==
             mapping.range.begin - known->mapping.range.begin;
}

bool ProcessCode::WouldReplace(const CodeMapping& mapping) const {
  for (auto other = modules_.upper_bound(mapping.range.begin);
       other != modules_.end() &&
       other->second.mapping.range.begin < mapping.range.end;
       ++other) {
    if (other->second.stored) return true;
  }
  return false;
}

std::vector<uintptr_t> ProcessCode::BiasesOf(const CodeMapping& mapping) const {
  std::vector<uintptr_t> biases;
  if (mapping.inode == 0) return biases;
  for (const auto& [end, module] : modules_) {
    if (module.stored && module.mapping.is_of_same_file(mapping))
      biases.push_back(module.bias);
  }
  return biases;
}

// What it covers of earlier mappings is gone, and the rest of them stays.
void ProcessCode::MakeRoom(PlacedModule& module) {
  AddressRange& range = module.mapping.range;
  std::vector<PlacedModule> rests;
  auto other = modules_.upper_bound(range.begin);
  for (;
       other != modules_.end() && other->second.mapping.range.begin < range.end;
       other = modules_.erase(other)) {
    space_.reset();
    const PlacedModule& old = other->second;
    const AddressRange whole = old.mapping.range;
    // Generated code is mapped again and again, in pieces that overlap.
    if (!old.stored && !module.stored && old.mapping.inode == 0 &&
        module.mapping.inode == 0)
      range = {std::min(range.begin, whole.begin),
               std::max(range.end, whole.end)};
    for (const AddressRange rest : {AddressRange{whole.begin, range.begin},
                                    AddressRange{range.end, whole.end}}) {
      if (!old.stored || rest.empty()) continue;
      PlacedModule& kept = rests.emplace_back(old);
      kept.mapping.range = rest;
      kept.mapping.offset += rest.begin - whole.begin;
      if (kept.code().empty()) rests.pop_back();
    }
  }
  for (PlacedModule& rest : rests) {
    const uintptr_t end = rest.mapping.range.end;
    modules_.emplace(end, std::move(rest));
  }
}

void ProcessCode::Add(PlacedModule module) {
  const AddressRange& range = module.mapping.range;
  if (range.empty()) return;
  shared_.reset();
  MakeRoom(module);
  constexpr size_t kMaxMappings = 16'384;
  if (modules_.size() >= kMaxMappings) return;
  has_guest_tables_ |= module.stored && module.stored->guest_table;
  if (module.stored) guests_.Add(module);
  if (space_) AddToSpace(module);
  const uintptr_t end = range.end;
  modules_.emplace(end, std::move(module));
}

void ProcessCode::AddToSpace(const PlacedModule& module) {
  if (!module.stored) return space_->AddUnreadableCode(module.mapping.range);
  space_->AddCode(module.stored->elf, module.bias, module.code());
  if (const uint64_t address = module.stored->fiber_return_address)
    space_->set_fiber_return_address(
        static_cast<uintptr_t>(module.bias + address));
}

AddressSpace ProcessCode::space() {
  if (!space_) {
    space_ = std::make_unique<CopiedAddressSpace>();
    for (const auto& [end, module] : modules_) AddToSpace(module);
  }
  return space_->space();
}

void ProcessCode::OpenGuests(const MemoryReader& read) {
  if (guests_.wants_opening() && guests_.Open(space(), read)) shared_.reset();
}

const std::shared_ptr<ProcessCode>& ProcessCode::Share() {
  if (!shared_) {
    auto copy = std::make_shared<ProcessCode>(*this);
    copy->guests_.Unshare();
    copy->space();
    shared_ = std::move(copy);
  }
  return shared_;
}

const LockFunctions* ProcessCode::LockFunctionsAt(uintptr_t pc) {
  const PlacedModule* module = Find(pc);
  if (module == nullptr || !module->stored) return nullptr;
  const auto find = [module](const char* name) {
    std::vector<uintptr_t> addresses;
    for (const uint64_t address : FindSymbols(*module->stored->elf, name))
      addresses.push_back(static_cast<uintptr_t>(address + module->bias));
    return addresses;
  };
  return &lock_functions_
              .try_emplace({module->stored.get(), module->bias}, find, space())
              .first->second;
}

bool ProcessCode::IsAtSystemCall(uintptr_t pc) {
  return FollowsSystemCall(pc) ||
         FollowsSystemCall(pc + kRegisterLayout.system_call.size());
}

bool ProcessCode::FollowsSystemCall(uintptr_t pc) {
  const std::string_view call = kRegisterLayout.system_call;
  const IndexedModule* module = space().permanent_modules.Find(pc);
  if (module == nullptr) return false;
  MemoryView code = module->CodeView(pc);
  const uint8_t* bytes = code.Fetch(pc - call.size(), call.size());
  return bytes != nullptr && std::memcmp(bytes, call.data(), call.size()) == 0;
}

}  // namespace tickwalk::internal

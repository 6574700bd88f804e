#include "record/outside/outside_guest.h"

#include <algorithm>
#include <bit>

#include "symbols/elf/symbol_table.h"

namespace tickwalk::internal {
namespace {

class FileSymbols final : public GuestSymbols {
 public:
  // `modules` may be null, if no code is asked for.
  FileSymbols(const ElfFile& file, uintptr_t bias, const ModuleTable* modules)
      : file_(file), bias_(bias), modules_(modules) {}

  uintptr_t Find(const char* name) override {
    const uint64_t address = FindSymbol(file_, name);
    return address != 0 ? static_cast<uintptr_t>(address + bias_) : 0;
  }
  AddressRange CodeAround(uintptr_t function) override {
    const IndexedModule* module = modules_->Find(function);
    return module != nullptr ? module->code : AddressRange();
  }
  AddressRange UncoveredCodeAround(uintptr_t function) override {
    const IndexedModule* module = modules_->Find(function);
    return module != nullptr ? module->LongestUncoveredCode() : AddressRange();
  }

 private:
  const ElfFile& file_;
  const uintptr_t bias_;
  const ModuleTable* const modules_;
};

}  // namespace

const GuestRuntime* GuestRuntimeIn(const ElfFile& file) {
  FileSymbols symbols(file, 0, nullptr);
  return FindGuestRuntime(symbols);
}

OutsideGuest::Visit::Visit(OutsideGuest& owner, const AddressSpace& space,
                           const MemoryReader& read)
    : owner_(owner), read_(read) {
  constexpr size_t kBlocks = 127;
  owner_.blocks_.resize(kBlocks);
  for (Block& block : owner_.blocks_) block.address = 0;
  // A runtime that is still being loaded cannot be read yet, so one that has a
  // problem is opened again, ever more rarely.
  if (!std::has_single_bit(++owner_.visits_) ||
      (owner_.guest_ && owner_.guest_->problem().empty()))
    return;
  const PlacedModule& module = owner_.module_;
  FileSymbols symbols(*module.stored->elf, module.bias,
                      &space.permanent_modules);
  owner_.guest_ = module.stored->guest_runtime->open(symbols, *this);
}

bool OutsideGuest::Visit::Copy(uintptr_t from, void* to, size_t size) noexcept {
  constexpr size_t kSize = sizeof(Block::bytes);
  const uintptr_t address = AlignDown(from, kSize);
  if (--copies_left_ < 0) return false;
  if (address == 0 || size > kSize - from % kSize)
    return read_(from, to, size) == size;
  Block& block = owner_.blocks_[address / kSize % owner_.blocks_.size()];
  if (block.address != address)
    block.address = read_(address, block.bytes, kSize) == kSize ? address : 0;
  if (block.address == 0) return false;
  std::copy_n(block.bytes + from % kSize, size, static_cast<char*>(to));
  return true;
}

bool OutsideGuest::Visit::Holds(uintptr_t address, bool is_in_file) noexcept {
  return owner_.guest_->Holds(*this, address, is_in_file);
}

std::optional<RuntimeStep> OutsideGuest::Visit::StepOut(
    const Frame& frame, bool is_innermost, StackReader& stack) noexcept {
  return owner_.guest_->StepOut(*this, frame, is_innermost, stack);
}

std::string OutsideGuest::Visit::ReadFrames(const NativeStack& stack) {
  char room[kMaxGuestFramesSize];
  GuestFrameWriter out(room);
  owner_.guest_->ReadFrames(*this, stack, out);
  return {room, out.size()};
}

std::string OutsideGuest::ExplainMissingFrames(std::span<void*> frames) const {
  if (!NativeStack{0, frames}.PassesThrough(module_.span)) return {};
  char room[GuestFrameWriter::kMaxText];
  GuestFrameWriter out(room);
  out.Explain(
      module_.stored->guest_runtime->name,
      "only native frames are shown, since perf events do not stop a "
      "thread. Give -p that very process, where ptrace is allowed, or run "
      "the program under record without --outside");
  return {room, out.size()};
}

}  // namespace tickwalk::internal

#include "process/outside_guest.h"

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

std::vector<size_t> RuntimesIn(const ElfFile& file) {
  FileSymbols symbols(file, 0, nullptr);
  std::vector<size_t> numbers;
  for (size_t number = 0; number < kRuntimeCount; ++number) {
    if (symbols.HasRuntime(number)) numbers.push_back(number);
  }
  return numbers;
}

// A runtime may map a part of its own file a second time, so the largest
// mapping is taken to be the real one.
void OutsideGuests::Add(const PlacedModule& module) {
  for (const size_t number : module.stored->runtimes) {
    const auto known = found_.find(number);
    if (known == found_.end() ||
        module.code().size() >= known->second->module.code().size())
      found_[number] = std::make_shared<Found>(Found{module});
  }
}

OutsideGuests::Visit::Visit(OutsideGuests& owner, const AddressSpace& space,
                            const MemoryReader& read)
    : owner_(owner), read_(read) {
  constexpr size_t kBlocks = 127;
  owner_.blocks_.resize(kBlocks);
  for (Block& block : owner_.blocks_) block.address = 0;
  for (const auto& [number, found] : owner_.found_) {
    // A runtime that is still being loaded cannot be read yet, so one that has
    // a problem is opened again, ever more rarely.
    if (std::has_single_bit(++found->visits) &&
        !(found->guest && found->guest->problem().empty())) {
      FileSymbols symbols(*found->module.stored->elf, found->module.bias,
                          &space.permanent_modules);
      found->guest = RuntimeAt(number).open(symbols, *this);
    }
    guests_.by_runtime[number] = found->guest.get();
  }
}

bool OutsideGuests::Visit::Copy(uintptr_t from, void* to,
                                size_t size) noexcept {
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

bool OutsideGuests::Visit::Holds(uintptr_t address, bool is_in_file) noexcept {
  return guests_.Holds(*this, address, is_in_file);
}

std::optional<RuntimeStep> OutsideGuests::Visit::StepOut(
    const Frame& frame, bool is_innermost, StackReader& stack) noexcept {
  return guests_.StepOut(*this, frame, is_innermost, stack);
}

std::string OutsideGuests::Visit::ReadFrames(const NativeStack& stack) {
  char room[kMaxGuestFramesSize];
  return {room, guests_.ReadFrames(*this, stack, room)};
}

std::string OutsideGuests::ExplainMissingFrames(std::span<void*> frames) const {
  const auto passed = std::ranges::find_if(found_, [frames](const auto& entry) {
    return NativeStack{0, frames}.PassesThrough(entry.second->module.span);
  });
  if (passed == found_.end()) return {};
  char room[GuestFrameWriter::kMaxText];
  GuestFrameWriter out(room);
  out.Explain(
      RuntimeAt(passed->first).name,
      "only native frames are shown, since perf events do not stop a "
      "thread. Give -p that very process, where ptrace is allowed, or run "
      "the program under record without --outside");
  return {room, out.size()};
}

}  // namespace tickwalk::internal

#include "process/outside_guest.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "symbols/elf/symbol_table.h"

namespace tickwalk::internal {
namespace {

class FileSymbols final : public ModuleSymbols {
 public:
  // `modules` may be null, if no code is asked for.
  FileSymbols(const ElfFile& file, uintptr_t bias, const ModuleTable* modules)
      : file_(file), bias_(bias), modules_(modules) {}

  uintptr_t Find(const char* name) override {
    const uint64_t address = FindSymbol(file_, name);
    return address != 0 ? static_cast<uintptr_t>(address + bias_) : 0;
  }

 private:
  const IndexedModule* ModuleAround(uintptr_t address) override {
    return modules_->Find(address);
  }

  const ElfFile& file_;
  const uintptr_t bias_;
  const ModuleTable* const modules_;
};

}  // namespace

std::vector<size_t> RuntimesIn(const ElfFile& file) {
  FileSymbols symbols(file, 0, nullptr);
  std::vector<size_t> numbers;
  for (size_t number = 0; number < kRuntimeCount; ++number) {
    if (symbols.FindRuntime(number) != 0) numbers.push_back(number);
  }
  return numbers;
}

// A runtime may map a part of its own file a second time, so the largest
// mapping is taken to be the real one.
void OutsideGuests::Add(const PlacedModule& module) {
  std::erase_if(found_, [&module](const auto& entry) {
    const PlacedModule& old = entry.second->module;
    return old.stored != module.stored &&
           old.code().Contains(module.code().begin);
  });
  for (const size_t number : module.stored->runtimes) {
    std::shared_ptr<Found>& known = found_[{number, module.stored.get()}];
    if (!known || module.code().size() >= known->module.code().size())
      known = std::make_shared<Found>(Found{module});
  }
}

bool OutsideGuests::Open(const AddressSpace& space, const MemoryReader& read) {
  bool has_changed = false;
  for (const auto& [key, found] : found_) {
    // A runtime that is still being loaded cannot be read yet, so one that has
    // a problem is opened again, ever more rarely.
    if (found->is_readable() || !std::has_single_bit(++found->calls_of_open))
      continue;
    char byte = 0;
    found->is_hidden = read(found->module.code().begin, &byte, 1) == 0 &&
                       (errno == EPERM || errno == EACCES);
    if (found->is_hidden) continue;
    PageCopies pages;
    pages.StartLook(0, read);
    Visit visit(*this, {}, pages);
    FileSymbols symbols(*found->module.stored->elf, found->module.bias,
                        &space.permanent_modules);
    found->guest = RuntimeAt(key.first).open(symbols, visit);
    has_changed = true;
  }
  return has_changed;
}

bool OutsideGuests::wants_opening() const {
  return !std::ranges::all_of(
      found_, [](const auto& entry) { return entry.second->is_readable(); });
}

bool OutsideGuests::has_readable() const {
  return std::ranges::any_of(
      found_, [](const auto& entry) { return entry.second->is_readable(); });
}

void OutsideGuests::Unshare() {
  for (auto& [key, found] : found_) found = std::make_shared<Found>(*found);
}

OutsideGuests::Visit::Visit(const OutsideGuests& owner,
                            const CopiedStack& stack, PageCopies& pages)
    : guests_(owner.List()), stack_(stack), pages_(pages) {}

GuestList OutsideGuests::List() const {
  GuestList list;
  for (const auto& [key, found] : found_)
    if (found->guest) list.Add({key.first, found->guest.get()});
  return list;
}

bool OutsideGuests::Visit::Copy(uintptr_t from, void* to,
                                size_t size) noexcept {
  if (--copies_left_ < 0) return false;
  if (!stack_.range.Contains(from, size)) return pages_.Copy(from, to, size);
  std::memcpy(
      to, static_cast<const char*>(stack_.bytes) + (from - stack_.range.begin),
      size);
  return true;
}

bool OutsideGuests::Visit::Holds(uintptr_t address, bool is_in_file) noexcept {
  return guests_.Holds(*this, address, is_in_file);
}

std::optional<RuntimeStep> OutsideGuests::Visit::StepOut(
    const Frame& frame, bool is_innermost, StackReader& stack) noexcept {
  return guests_.StepOut(*this, frame, is_innermost, stack);
}

std::string OutsideGuests::Visit::ReadFrames(const NativeStack& stack,
                                             std::span<char> room) {
  return {room.data(), guests_.ReadFrames(*this, stack, room)};
}

std::string OutsideGuests::MarkMissingFrames(const NativeStack& stack) const {
  std::string room(GuestFramesSize(stack.frames.size()), '\0');
  GuestFrameWriter out(room);
  const std::span<const FramePlace> places(stack.places, stack.frames.size());
  for (const auto& [key, found] : found_) {
    if (!stack.PassesThrough(found->module.span)) continue;
    const std::string name = RuntimeAt(key.first).name;
    if (found->is_hidden) {
      out.Explain(name,
                  "only native frames are shown, since reading the others "
                  "needs the right to ptrace the process. If "
                  "kernel.yama.ptrace_scope is 1, set it to 0, or have "
                  "tickwalk start the program");
    } else if (!found->is_readable()) {
      if (found->guest) out.Explain(name, found->guest->problem());
    } else if (found->guest->HasFramesElsewhere(stack) ||
               std::ranges::any_of(places, &FramePlace::is_runtimes)) {
      out.StartRuntime(key.first);
      for (size_t i = 0; i < places.size() && !out.is_full(); ++i) {
        if (places[i].is_runtimes) out.Replace(i);
      }
      out.AddStub(name + " frames missing");
      out.Place(places.size());
    }
  }
  return room.substr(0, out.size());
}

}  // namespace tickwalk::internal

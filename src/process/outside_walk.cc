#include "process/outside_walk.h"

#include <algorithm>

#include "unwind/stack_copy.h"
#include "unwind/waiting_stack.h"

namespace tickwalk::internal {

// One walk. Each method that gives a WalkEnd gives none if the walk goes on.
class OutsideWalker::Pass final : private TableWalk {
 public:
  Pass(OutsideWalker& owner, ProcessCode& code, const Snapshot& of)
      : TableWalk(of), owner_(owner), code_(code) {}

  WalkedStack Run() {
    std::optional<WalkEnd> end;
    if (!snapshot.registers.Get(Cpu::kFp) && !code_.has_guest_tables())
      end = WalkWithoutFramePointer();
    while (!end) {
      const GuestTable* table = TableAt(frame.pc).table;
      end = table != nullptr ? table->Step(*this) : WalkNative();
    }
    WalkedStack walked;
    walked.frames.assign(owner_.frames_.data(), owner_.frames_.data() + count_);
    walked.kinds.assign(owner_.kinds_.data(), owner_.kinds_.data() + count_);
    if (!code_.guests().empty())
      walked.places.assign(owner_.places_.data(),
                           owner_.places_.data() + count_);
    walked.end =
        has_guessed && end == WalkEnd::kComplete ? WalkEnd::kGuessed : *end;
    walked.bytes_used = std::min(frame.sp - snapshot.stack.range.begin,
                                 snapshot.stack.range.size());
    return walked;
  }

 private:
  bool Add(uintptr_t pc) override {
    return Add(pc, FrameKind::kNative, {frame.sp});
  }
  bool Add(uintptr_t pc, FrameKind kind, const FramePlace& place) {
    if (count_ == owner_.frames_.size()) return false;
    owner_.frames_[count_] = ToPointer(pc);
    owner_.places_[count_] = place;
    owner_.kinds_[count_++] = kind;
    return true;
  }

  AddressSpace Space() {
    AddressSpace space = code_.space();
    space.runtime_code = snapshot.runtime_code;
    space.posted_rules = snapshot.posted_rules;
    return space;
  }

  PlacedTable TableAt(uintptr_t pc) const override {
    const PlacedModule* module =
        code_.has_guest_tables() ? code_.Find(pc) : nullptr;
    const GuestTable* table = module != nullptr && module->stored
                                  ? module->stored->guest_table.get()
                                  : nullptr;
    return table != nullptr && table->Covers(pc - module->bias)
               ? PlacedTable{table, module->bias}
               : PlacedTable();
  }
  std::span<void* const> added() const override {
    return {owner_.frames_.data(), count_};
  }
  size_t max_frames() const override { return owner_.frames_.size(); }

  WalkEnd WalkWithoutFramePointer() {
    SampleInfo info;
    LibraryList none;
    WalkFromStackPointer(Space(), snapshot.stack, frame.pc,
                         owner_.kinds_.data(),
                         {.frames = owner_.frames_.data(),
                          .frames_limit = owner_.frames_.size(),
                          .info = info,
                          .libraries = none,
                          .places = owner_.places_.data()});
    count_ = info.frames_count;
    return info.end;
  }

  std::optional<WalkEnd> WalkNative() {
    LibraryList none;
    Walker walker(Space(), stack, owner_.use_tables_, none);
    if (!(count_ == 0 ? walker.Start(snapshot.registers) : walker.Start(frame)))
      return walker.end();
    do {
      if (!Add(walker.frame().address(), walker.kind(), walker.place()))
        return WalkEnd::kFrameLimit;
      if (!walker.Step()) return walker.end();
      frame = walker.frame();
    } while (TableAt(frame.pc).table == nullptr);
    has_guessed |= walker.has_guessed();
    return std::nullopt;
  }

  OutsideWalker& owner_;
  ProcessCode& code_;
  size_t count_ = 0;
};

void WalkedStack::MarkGuestFramesMissing(const ProcessCode& code) {
  if (code.guests().empty() || places.size() != frames.size()) return;
  guest_frames = code.guests().MarkMissingFrames({0, frames, places.data()});
  lacks_guest_frames = !guest_frames.empty() && code.guests().has_readable();
}

WalkedStack OutsideWalker::Walk(ProcessCode& code, ThreadId thread,
                                Snapshot snapshot) {
  std::optional<OutsideGuests::Visit> visit;
  if (!code.guests().empty()) {
    pages_.StartLook(thread, snapshot.read_memory);
    snapshot.runtime_code =
        &visit.emplace(code.guests(), snapshot.stack, pages_);
  }
  StackCopy copy(
      AlignDown(snapshot.registers.Get(Cpu::kSp).value_or(0), kWordSize),
      snapshot.read_memory);
  if (snapshot.is_still && snapshot.stack.range.empty())
    snapshot.stack = copy.Top();
  if (snapshot.is_still) snapshot.stack.rest = &copy;
  WalkedStack stack = Pass(*this, code, snapshot).Run();
  if (visit && snapshot.is_still) {
    guest_room_.resize(GuestFramesSize(frames_.size()));
    stack.guest_frames =
        visit->ReadFrames({thread, stack.frames, stack.places.data(),
                           &snapshot.registers, stack.end <= WalkEnd::kGuessed},
                          guest_room_);
  } else {
    stack.MarkGuestFramesMissing(code);
  }
  return stack;
}

// A thread that has run has nearly always changed the top of its stack. Further
// out, other threads may write to it too.
bool OutsideWalker::HasSameTop(const CopiedStack& copy, size_t bytes_used) {
  char top[512];
  const size_t size = std::min({sizeof top, bytes_used, copy.range.size()});
  return pages_.Copy(copy.range.begin, top, size) &&
         std::memcmp(top, copy.bytes, size) == 0;
}

}  // namespace tickwalk::internal

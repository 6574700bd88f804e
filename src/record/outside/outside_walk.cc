#include "record/outside/outside_walk.h"

#include <algorithm>

#include "unwind/stack_copy.h"
#include "unwind/waiting_stack.h"

namespace tickwalk::internal {

// One walk. Each method that gives a WalkEnd gives none if the walk goes on.
class OutsideWalker::Pass {
 public:
  Pass(OutsideWalker& owner, ProcessCode& code, const Snapshot& snapshot)
      : owner_(owner),
        code_(code),
        snapshot_(snapshot),
        stack_(snapshot.stack),
        frame_(Frame::From(snapshot.registers, true)) {}

  WalkedStack Run() {
    std::optional<WalkEnd> end;
    if (frame_.fp == Frame::kUnknown && !code_.has_go())
      end = WalkWithoutFramePointer();
    while (!end)
      end = GoModuleAt(frame_.pc) != nullptr ? StepInGo() : WalkNative();
    WalkedStack walked;
    walked.frames.assign(owner_.frames_.data(), owner_.frames_.data() + count_);
    walked.kinds.assign(owner_.kinds_.data(), owner_.kinds_.data() + count_);
    if (code_.guest() != nullptr)
      walked.places.assign(owner_.places_.data(),
                           owner_.places_.data() + count_);
    walked.end =
        has_guessed_ && end == WalkEnd::kComplete ? WalkEnd::kGuessed : *end;
    walked.bytes_used = std::min(frame_.sp - snapshot_.stack.range.begin,
                                 snapshot_.stack.range.size());
    return walked;
  }

 private:
  using Chain = std::vector<uintptr_t>;

  bool Add(uintptr_t pc) { return Add(pc, FrameKind::kNative, {frame_.sp}); }
  bool Add(uintptr_t pc, FrameKind kind, const FramePlace& place) {
    if (count_ == owner_.frames_.size()) return false;
    owner_.frames_[count_] = ToPointer(pc);
    owner_.places_[count_] = place;
    owner_.kinds_[count_++] = kind;
    return true;
  }

  AddressSpace Space() {
    AddressSpace space = code_.space();
    space.runtime_code = snapshot_.runtime_code;
    space.posted_rules = snapshot_.posted_rules;
    return space;
  }

  const PlacedModule* GoModuleAt(uintptr_t pc) const {
    const PlacedModule* module = code_.has_go() ? code_.Find(pc) : nullptr;
    return module != nullptr && module->stored && module->stored->go &&
                   module->stored->go->Covers(pc - module->bias)
               ? module
               : nullptr;
  }

  std::optional<GoTable::Function> GoFunctionAt(uintptr_t pc) const {
    const PlacedModule* module = GoModuleAt(pc);
    return module != nullptr ? module->stored->go->Find(pc - module->bias)
                             : std::nullopt;
  }

  // These leave the goroutine for good, so Go's own traces end with them too.
  static bool EndsStack(const GoTable::Function& function) {
    return function.is_outermost || function.name == "runtime.mcall" ||
           function.name == "runtime.morestack" || function.name == "gogo";
  }

  WalkEnd WalkWithoutFramePointer() {
    SampleInfo info;
    LibraryList none;
    WalkFromStackPointer(Space(), snapshot_.stack, frame_.pc,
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
    Walker walker(Space(), stack_, owner_.use_tables_, none);
    if (!(count_ == 0 ? walker.Start(snapshot_.registers)
                      : walker.Start(frame_)))
      return walker.end();
    do {
      if (!Add(walker.frame().address(), walker.kind(), walker.place()))
        return WalkEnd::kFrameLimit;
      if (!walker.Step()) return walker.end();
      frame_ = walker.frame();
    } while (GoModuleAt(frame_.pc) == nullptr);
    has_guessed_ |= walker.has_guessed();
    return std::nullopt;
  }

  std::optional<uintptr_t> ReadGoStack(uintptr_t address) {
    if (!has_left_copy_) return stack_.Read(address);
    uintptr_t word = 0;
    return snapshot_.read_memory(address, &word, kWordSize) == kWordSize
               ? std::optional(word)
               : std::nullopt;
  }

  std::optional<WalkEnd> StepInGo() {
    const PlacedModule& module = *GoModuleAt(frame_.pc);
    const uint64_t address = frame_.pc - module.bias;
    const std::optional<GoTable::Function> function =
        module.stored->go->Find(address);
    if (!function) return WalkEnd::kBadAddress;
    // The runtime makes up return addresses, some at a function's first byte.
    if (!Add(frame_.pc +
             (!frame_.interrupted && address == function->entry ? 1 : 0)))
      return WalkEnd::kFrameLimit;
    if (EndsStack(*function)) return WalkEnd::kComplete;
    const std::optional<uint32_t> size =
        module.stored->go->FrameSize(*function, address);
    if (!size) return WalkEnd::kNoRule;
    // A callback from C has its frame on the goroutine's stack, as usual.
    if (function->switches_stack && function->name != "runtime.cgocallback") {
      has_guessed_ |= *size == 0;  // The frame pointer then skips its caller.
      return CrossToGoroutine(function->name == "runtime.asmcgocall");
    }

    const uintptr_t top = frame_.sp + *size;
    Frame caller = {frame_.lr, kHasLinkRegister ? top : top + kWordSize,
                    frame_.fp, Frame::kUnknown,
                    0,         false};
    const uintptr_t return_slot = kHasLinkRegister ? frame_.sp : top;
    if (!kHasLinkRegister || *size != 0) {
      const std::optional<uintptr_t> pc = ReadGoStack(return_slot);
      if (!pc) return WalkEnd::kBadStack;
      caller.pc = *pc;
    }
    if (*size != 0)
      caller.fp =
          ReadGoStack(return_slot - kWordSize).value_or(Frame::kUnknown);
    if (!frame_.MayHaveCallerAt(caller.sp)) return WalkEnd::kBadStack;
    frame_ = caller;
    return std::nullopt;
  }

  // The runtime has left the goroutine's stack for the thread's own, and only
  // that one was copied. The frame pointer still leads back.
  std::optional<WalkEnd> CrossToGoroutine(bool is_from_c) {
    std::optional<Chain> chain = ChainOfKernel();
    if (!chain) {
      chain = ChainInMemory();
      has_guessed_ |= !snapshot_.is_still;
    }
    if (is_from_c) chain = SettleCgoCallers(std::move(*chain));
    for (const uintptr_t pc : *chain) {
      const std::optional<GoTable::Function> function = GoFunctionAt(pc);
      if (!function) return WalkEnd::kBadAddress;
      if (function->name == "runtime.cgocallback" && MoveToCallback(pc))
        return std::nullopt;
      if (!Add(pc)) return WalkEnd::kFrameLimit;
      if (EndsStack(*function)) return WalkEnd::kComplete;
    }
    return WalkEnd::kBadStack;
  }

  // At a callback the frame pointers lead off into C, so the walk goes on by
  // frame sizes in the goroutine's stack. That needs a thread that stands
  // still.
  bool MoveToCallback(uintptr_t pc) {
    if (kHasLinkRegister || !snapshot_.is_still) return false;
    uintptr_t record[2] = {frame_.fp, 0};
    for (size_t depth = 0; depth < owner_.frames_.size(); ++depth) {
      const uintptr_t address = record[0];
      if (snapshot_.read_memory(address, record, sizeof record) !=
          sizeof record)
        break;
      if (record[1] != pc) continue;
      frame_ = {pc,   address + sizeof record, record[0], Frame::kUnknown, 0,
                false};
      return has_left_copy_ = true;
    }
    return false;
  }

  // Unset if the kernel's chase did not pass through this frame's pointer.
  std::optional<Chain> ChainOfKernel() {
    std::optional<uintptr_t> fp = snapshot_.registers.Get(Cpu::kFp);
    for (auto rest = snapshot_.frame_chain; fp && !rest.empty();
         rest = rest.subspan(1)) {
      if (fp == frame_.fp) return Chain(rest.begin(), rest.end());
      fp = stack_.Read(*fp);
    }
    return std::nullopt;
  }

  Chain ChainInMemory() const {
    Chain chain;
    // The next record, and the return address.
    uintptr_t record[2] = {frame_.fp, 0};
    constexpr size_t kSize = sizeof record;
    while (chain.size() < owner_.frames_.size() && snapshot_.read_memory &&
           snapshot_.read_memory(record[0], record, kSize) == kSize &&
           GoModuleAt(record[1]) != nullptr)
      chain.push_back(record[1]);
    return chain;
  }

  // C code reuses the frame pointer's register, so the chain is often read only
  // after the call has ended and its frames have been overwritten.
  Chain SettleCgoCallers(Chain chain) {
    const auto is_stub = [&](uintptr_t pc) {
      const std::optional<GoTable::Function> function = GoFunctionAt(pc);
      return function &&
             (function->name.find("._Cfunc_") != std::string_view::npos ||
              function->name.find("._C2func_") != std::string_view::npos);
    };
    const bool is_intact =
        chain.size() > 2 && (is_stub(chain[0]) || is_stub(chain[1]));
    size_t callee = count_ - 1;
    while (callee > 0 &&
           GoModuleAt(ToAddress(owner_.frames_[callee])) != nullptr)
      --callee;
    const std::pair key(owner_.frames_[callee], frame_.fp);
    auto& known = owner_.cgo_callers_;
    constexpr size_t kMaxKnown = 4096;
    if (known.size() == kMaxKnown) known.clear();
    if (is_intact) return known[key] = std::move(chain);
    if (!has_guessed_ || snapshot_.is_still || frame_.interrupted) return chain;
    const auto earlier = known.find(key);
    return earlier != known.end() ? earlier->second : Chain();
  }

  OutsideWalker& owner_;
  ProcessCode& code_;
  const Snapshot& snapshot_;
  StackReader stack_;
  Frame frame_;
  size_t count_ = 0;
  bool has_guessed_ = false;
  bool has_left_copy_ = false;  // The frame is then in the process's memory.
};

WalkedStack OutsideWalker::Walk(ProcessCode& code, const Snapshot& snapshot) {
  return Pass(*this, code, snapshot).Run();
}

WalkedStack OutsideWalker::CopyAndWalk(ProcessCode& code, Snapshot snapshot) {
  snapshot.is_still = true;
  const uintptr_t sp =
      AlignDown(snapshot.registers.Get(Cpu::kSp).value_or(0), kWordSize);
  WalkedStack walked;
  WalkGrowingCopies(sp, snapshot.read_memory, [&](const CopiedStack& copy) {
    snapshot.stack = copy;
    walked = Walk(code, snapshot);
    return walked.end;
  });
  return walked;
}

}  // namespace tickwalk::internal

#include "unwind/waiting_stack.h"

#include <vector>

#include "arch/frame_height.h"
#include "base/guarded_call.h"
#include "unwind/scope_reader.h"
#include "unwind/stack_copy.h"
#include "unwind/walker.h"

namespace tickwalk::internal {
namespace {

// The frame pointer is unknown at first. Often an inner function has saved it
// by the time that a rule needs it. If not, it is recovered, and that one frame
// then gives its caller's.
class WaitingWalk {
 public:
  WaitingWalk(const AddressSpace& space, const CopiedStack& copy,
              FrameKind* kinds, const WalkOutput& output)
      : space_(space), copy_(copy), kinds_(kinds), output_(output) {}

  WalkEnd Run(uintptr_t pc) {
    constexpr uintptr_t kUnknown = Frame::kUnknown;
    Walker walker = NewWalker();
    if (!walker.Start(
            Frame{pc, copy_.range.begin, kUnknown, kUnknown, kUnknown, true}))
      return walker.end();
    do {
      if (count_ == output_.frames_limit) return WalkEnd::kFrameLimit;
      output_.frames[count_] = ToPointer(walker.frame().address());
      if (output_.places != nullptr) output_.places[count_] = walker.place();
      kinds_[count_++] = walker.kind();
      if (walker.lacks_frame_pointer()) {
        if (const std::optional<WalkEnd> end = Recover(walker)) return *end;
      }
    } while (walker.Step());
    return walker.end();
  }
  size_t count() const { return count_; }

 private:
  Walker NewWalker() const {
    return {space_, StackReader(copy_), true, output_.libraries};
  }

  // Finishes the walk, unless no frame pointer fits.
  std::optional<WalkEnd> Recover(const Walker& walker) {
    const Frame& frame = walker.frame();
    IndexedModule storage;
    const IndexedModule* module =
        space_.FindModule(frame.lookup_address(), &storage);
    const AddressRange function =
        module != nullptr ? module->FindFunction(frame.lookup_address())
                          : AddressRange();
    if (module != nullptr && !function.empty()) {
      MemoryView code = module->CodeView(function.begin);
      const std::optional<int32_t> height =
          FindFrameHeight(Cpu::Step, code, function, frame.pc);
      if (height) {
        if (const std::optional<WalkEnd> end = Finish(
                frame, Displace(frame.sp, *height), walker.has_guessed()))
          return end;
      }
    }
    // Old frames linger in unused stack memory, and may lead to the outermost
    // frame too. So a search is a guess, and tries the likeliest calls first.
    for (const Call call : {Call::kOfThis, Call::kIndirect, Call::kOfAnother}) {
      if (const std::optional<WalkEnd> end =
              Search(walker, function.begin, call))
        return end;
    }
    return std::nullopt;
  }

  // What comes before a return address. A call of another function can still
  // be right, if that ended in a jump to this one.
  enum class Call { kNone, kOfThis, kIndirect, kOfAnother };

  // Takes a frame pointer only if the tables lead from it to the end.
  std::optional<WalkEnd> Search(const Walker& walker, uintptr_t function,
                                Call wanted) {
    const Frame& frame = walker.frame();
    StackReader stack(copy_);
    const size_t count_before = count_;
    uintptr_t pc = 0;
    for (uintptr_t fp = frame.sp;
         stack.Read(fp + walker.return_slot_from_fp(), &pc); fp += kWordSize) {
      if (CallBefore(Cpu::StripReturnAddress(pc), function) != wanted) continue;
      const std::optional<WalkEnd> end =
          Finish(frame, fp, /*has_guessed=*/false);
      if (end == WalkEnd::kComplete) return WalkEnd::kGuessed;
      if (end == WalkEnd::kFrameLimit) return end;
      count_ = count_before;
    }
    return std::nullopt;
  }

  Call CallBefore(uintptr_t pc, uintptr_t function) const {
    IndexedModule storage;
    const IndexedModule* module = space_.FindModule(pc, &storage);
    if (module == nullptr) return Call::kNone;
    MemoryView code = module->CodeView(pc);
    if (!Cpu::FollowsCall(code, pc)) return Call::kNone;
    // A direct call is four or five bytes long on every CPU.
    for (const uintptr_t length : {4U, 5U}) {
      FrameTracker unused;
      const Flow flow = Cpu::Step(code, pc - length, unused);
      if (flow.kind == Flow::Kind::kCall && flow.next == pc &&
          flow.target != 0 && flow.target != pc)
        return flow.target == function ? Call::kOfThis : Call::kOfAnother;
    }
    return Call::kIndirect;
  }

  // Unset if `fp` does not lead to a caller.
  std::optional<WalkEnd> Finish(Frame frame, uintptr_t fp, bool has_guessed) {
    frame.fp = fp;
    Walker walker = NewWalker();
    if (!walker.Start(frame) || !walker.StepByOwnRule()) return std::nullopt;
    count_ += walker.Collect(
        output_.frames + count_, kinds_ + count_, output_.frames_limit - count_,
        output_.places != nullptr ? output_.places + count_ : nullptr);
    return has_guessed && walker.end() == WalkEnd::kComplete ? WalkEnd::kGuessed
                                                             : walker.end();
  }

  const AddressSpace space_;
  const CopiedStack copy_;
  FrameKind* const kinds_;
  const WalkOutput& output_;
  size_t count_ = 0;
};

void WalkFrames(const ThreadWait& wait, FrameKind* kinds,
                const WalkOutput& output) {
  StackCopy copy(wait.sp, CopyReadablePart);
  WalkFromStackPointer(AddressSpace::Own(), copy.Top(), wait.pc, kinds, output);
}

template <typename T>
bool CopyObjects(const T* from, T* to, size_t count) {
  return CopyReadablePart(ToAddress(from), to, count * sizeof(T)) ==
         count * sizeof(T);
}

void ReadScopes(const ThreadRecord& thread, uintptr_t sp,
                const WalkOutput& output) {
  std::vector<ScopeRecord> scopes(thread.scopes.depth.load());
  AddressRange stack;
  if (scopes.empty() || !CopyObjects(&thread.stack, &stack, 1) ||
      !CopyObjects(thread.scopes.records.load(), scopes.data(), scopes.size()))
    return;
  std::erase_if(scopes, [&](const ScopeRecord& scope) {
    uintptr_t token = 0;
    return scope.token != 0 &&
           ((stack.Contains(sp) && scope.position < sp) ||
            !CopyObjects(ToPointer<uintptr_t>(scope.position), &token, 1) ||
            token != scope.token);
  });
  // Without a token a scope counts as live, and its labels are read with care.
  for (ScopeRecord& scope : scopes) scope.token = 0;
  ThreadRecord copy;
  copy.scopes.records.store(scopes.data());
  copy.scopes.depth.store(scopes.size());
  const ScopeReader reader(&copy, sp);
  reader.CopyLabels(output.labels);
  output.info.vm_state = reader.Summarize().state;
}

}  // namespace

void WalkFromStackPointer(const AddressSpace& space, const CopiedStack& copy,
                          uintptr_t pc, FrameKind* kinds,
                          const WalkOutput& output) {
  WaitingWalk walk(space, copy, kinds, output);
  output.info.end = walk.Run(pc);
  output.info.frames_count = walk.count();
}

void WalkWaitingStack(ThreadId thread, const ThreadWait& wait, FrameKind* kinds,
                      const WalkOutput& output) noexcept {
  output.info = {};
  output.labels->size = 0;
  // Without memory the stack is left short, and says so.
  static_cast<void>(GuardedCall([&] {
    if (wait.sp != 0) WalkFrames(wait, kinds, output);
    if (const ThreadRecord* record =
            FindThreadRecordById(static_cast<uintptr_t>(thread)))
      ReadScopes(*record, wait.sp, output);
    return Status();
  }));
}

}  // namespace tickwalk::internal

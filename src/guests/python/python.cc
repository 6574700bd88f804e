#include <atomic>
#include <iterator>

#include "guests/guest.h"
#include "guests/python/frame_chain.h"
#include "guests/python/layout.h"
#include "guests/python/objects.h"

namespace tickwalk::internal {
namespace {

// Finds the thread states that belong to one native stack, and writes their
// frames.
class ThreadReader {
 public:
  ThreadReader(const PythonLayout& layout, GuestMemory& memory,
               const NativeStack& stack, AddressRange interpreter,
               GuestFrameWriter& out)
      : layout_(layout),
        memory_(memory),
        stack_(stack),
        interpreter_(interpreter),
        out_(out) {}

  // `hint` is the state that this thread, or another, was last found to have.
  void Read(uintptr_t runtime, std::atomic<uintptr_t>& hint) {
    // The thread is running this variable's module, so it cannot be unloaded.
    const uintptr_t first = GuestReader(memory_, GuestReader::Access::kHeld)
                                .Read(runtime + layout_.first_interpreter);
    const uintptr_t last_state = hint.load(std::memory_order_relaxed);
    if (last_state != 0 && first != 0 &&
        memory_.ReadWord(first + layout_.interpreter_next) == 0 &&
        (HasId(last_state) || RunsOnStack(last_state)) && Write(last_state))
      return;
    out_.Clear();

    // A thread has a state in each interpreter that it has entered. The newest
    // comes first, and so is taken to be the innermost.
    bool has_found = false;
    const auto take = [&](uintptr_t state) {
      has_found = true;
      if (Write(state)) hint.store(state, std::memory_order_relaxed);
    };
    ForEachState(first, 4096, [&](uintptr_t state) {
      if (HasId(state)) take(state);
    });
    // The id differs in another pid namespace, and in early 3.11 after a fork.
    if (has_found) return;
    ForEachState(first, 256, [&](uintptr_t state) {
      if (!has_found && RunsOnStack(state)) take(state);
    });
  }

 private:
  template <typename Visit>
  void ForEachState(uintptr_t interpreter, int limit, Visit visit) {
    for (; interpreter != 0 && --limit > 0;
         interpreter =
             memory_.ReadWord(interpreter + layout_.interpreter_next)) {
      for (uintptr_t state =
               memory_.ReadWord(interpreter + layout_.interpreter_threads);
           state != 0 && --limit > 0;
           state = memory_.ReadWord(state + layout_.thread_next))
        visit(state);
    }
  }

  bool HasId(uintptr_t state) {
    return memory_.ReadWord(state + layout_.thread_id) == stack_.thread;
  }

  bool RunsOnStack(uintptr_t state) {
    PythonFrameChain chain(layout_, memory_, state, stack_.InnerMemory());
    PythonFrameChain::Link link;
    while (link.run_record == 0 && chain.Next(&link)) {
    }
    return OwnerOf(link.run_record) < stack_.frames.size();
  }

  // The native frame that holds an address, or else the number of frames.
  size_t OwnerOf(uintptr_t address) const {
    const FramePlace* places = stack_.places;
    size_t index = 0;
    while (index + 1 < stack_.frames.size() &&
           (address < places[index].sp || address >= places[index + 1].sp))
      ++index;
    return index + 1 < stack_.frames.size() ? index : stack_.frames.size();
  }

  // The JIT's code only runs the frames that are named. The interpreter enters
  // it through one more function, and a walk by frame pointers then skips the
  // interpreter.
  void HideJitFrames(size_t first, size_t owner) {
    for (size_t index = std::max(first + 2, owner) - 2;
         index <= owner && index < stack_.frames.size(); ++index) {
      if (stack_.places[index].lacks_table) out_.Hide(index);
    }
  }

  // Returns whether the state had any frames that could be read.
  bool Write(uintptr_t state) {
    // A frame takes over 6 bytes, so this allows more steps than there is room
    // for.
    PythonFrameChain chain(layout_, memory_, state, stack_.InnerMemory(),
                           static_cast<int>(out_.scratch().size() / 6));
    size_t next_place = 0;
    PythonObjects objects(layout_, memory_, out_);
    size_t placed_size = out_.size();
    bool has_placed = false;
    bool has_skipped = false;
    for (PythonFrameChain::Link link; chain.Next(&link);) {
      if (link.code != 0 && out_.is_full()) {
        has_skipped = true;
      } else if (link.code != 0 &&
                 !objects.WriteFrame(link.code, link.instruction,
                                     link.copy_index)) {
        out_.Cut();
        return has_placed;
      }
      if (link.run_record == 0) continue;
      if (out_.size() != placed_size) {
        const size_t owner = OwnerOf(link.run_record);
        out_.Place(owner);
        HideJitFrames(next_place, owner);
        next_place = owner + 1;
        placed_size = out_.size();
        has_placed = true;
      }
      if (has_skipped) break;
    }
    // This run's record is too far away, so its frame is found by its function.
    if (has_skipped && chain.is_out_of_steps()) {
      out_.Place(stack_.Find(interpreter_, next_place));
      has_placed = true;
    }
    if (has_skipped || !chain.is_at_end()) out_.Cut();
    return has_placed;
  }

  const PythonLayout& layout_;
  GuestMemory& memory_;
  const NativeStack& stack_;
  const AddressRange interpreter_;
  GuestFrameWriter& out_;
};

class Python final : public Guest {
 public:
  Python(GuestSymbols& symbols, GuestMemory& memory)
      : runtime_(symbols.Find("_PyRuntime")),
        code_(symbols.CodeAround(symbols.Find("_PyEval_EvalFrameDefault"))),
        interpreter_(symbols.FindFunction("_PyEval_EvalFrameDefault")) {
    NoteProblem(FindPythonLayout(symbols, memory, &layout_),
                "tickwalk reads 64-bit CPython 3.11 to 3.15. From 3.12, try "
                "python -X perf");
  }

  void ReadFrames(GuestMemory& memory, const NativeStack& stack,
                  GuestFrameWriter& out) noexcept override {
    if (!stack.PassesThrough(code_)) return;
    if (!problem().empty()) return out.Explain(kPython.name, problem());
    ThreadReader(layout_, memory, stack, interpreter_, out)
        .Read(runtime_, hints_[stack.thread % std::size(hints_)]);
  }
  bool HasFramesElsewhere(const NativeStack& stack) noexcept override {
    return stack.PassesThrough(code_);
  }

  // The GIL's condition variables and mutexes all lie inside it.
  GuestLock FindAwaitedLock(GuestMemory& memory, const NativeStack& stack,
                            uintptr_t futex) override {
    if (!problem().empty() || !stack.PassesThrough(code_)) return {};
    uintptr_t interpreter =
        memory.ReadWord(runtime_ + layout_.first_interpreter);
    for (int left = 256; interpreter != 0 && left > 0; --left) {
      const uintptr_t gil = layout_.minor_version == 11
                                ? runtime_ + layout_.gil
                                : memory.ReadWord(interpreter + layout_.gil);
      if (futex - gil < layout_.gil_size) return {gil, "GIL"};
      interpreter = memory.ReadWord(interpreter + layout_.interpreter_next);
    }
    return {};
  }
  Holder ReadHolder(GuestMemory& memory, uintptr_t lock) override {
    GuestRecord<32> gil = {};
    if (!memory.Copy(lock, gil.bytes, sizeof gil.bytes)) return {};
    if (gil.At<int32_t>(layout_.gil_is_locked) != 1) return Holder::Nobody();
    return Holder::Thread(
        memory.ReadWord(gil.At(layout_.gil_holder) + layout_.thread_id));
  }

 private:
  const uintptr_t runtime_;
  const AddressRange code_;
  const AddressRange interpreter_;
  PythonLayout layout_ = {};
  std::atomic<uintptr_t> hints_[512] = {};
};

bool IsOfStandardLibrary(std::string_view /*function*/, std::string_view file) {
  return file.starts_with("<frozen ") ||
         (file.find("/lib/python3") != std::string_view::npos &&
          file.find("-packages/") == std::string_view::npos);
}

}  // namespace

constinit const GuestRuntime kPython = {
    .name = "Python",
    .language =
        {"Python", "[python]", 175, /*names_file=*/true, IsOfStandardLibrary,
         "Python's objects of up to 512 bytes count only as whole arenas, for "
         "the function that needed a new one. PYTHONMALLOC=malloc shows each.",
         "gc_collect_|_PyGC_Collect|_Py_RunGC",
         "Py_CompileString|_PyAST_Compile|_PyParser_AST|_PyJIT_Compile",
         "python|libpython"},
    .symbol = "_PyEval_EvalFrameDefault",
    .open = OpenGuest<Python>};
}  // namespace tickwalk::internal

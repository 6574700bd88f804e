// Ruby finds the running fiber through thread-local storage, which is hard to
// read from outside. It is looked for in the interpreter's native frames
// instead.
#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "guests/guest.h"
#include "guests/ruby/frame_chain.h"

namespace tickwalk::internal {

namespace {

using Access = GuestReader::Access;

class Ruby final : public Guest {
 public:
  Ruby(GuestSymbols& symbols, GuestMemory& memory)
      : code_(symbols.CodeAround(symbols.Find("ruby_init"))) {
    NoteProblem(Prepare(symbols, memory),
                "tickwalk reads 64-bit Ruby 3.1 to 3.4 and 4.0. From 3.3, try "
                "ruby --yjit --yjit-perf");
  }

  // YJIT puts its code where a short jump reaches Ruby's own.
  bool Holds(GuestMemory& /*memory*/, uintptr_t address,
             bool is_in_file) noexcept override {
    return problem().empty() && !is_in_file &&
           std::max(address, code_.begin) - std::min(address, code_.begin) <=
               INT32_MAX;
  }
  // YJIT's code has one native frame however deep its calls are. Any other
  // JIT's may have a frame pointer.
  std::optional<RuntimeStep> StepOut(GuestMemory& memory, const Frame& frame,
                                     bool /*is_innermost*/,
                                     StackReader& stack) noexcept override {
    constexpr size_t kMaxSavedRegisters = 20;
    const std::optional<RuntimeStep> step =
        SearchForCaller(memory, frame, stack, code_, kMaxSavedRegisters);
    if (step || frame.fp < frame.sp) return step;
    return SearchForCaller(memory, {frame.pc, frame.fp + kWordSize, frame.fp},
                           stack, {0, UINTPTR_MAX}, 1);
  }

  void ReadFrames(GuestMemory& memory, const NativeStack& stack,
                  GuestFrameWriter& out) noexcept override {
    if (!problem().empty())
      return stack.PassesThrough(code_) ? out.Explain(kRuby.name, problem())
                                        : void();
    const uintptr_t context = FindContext(memory, stack);
    if (context == 0) return;
    HideGeneratedFrames(stack, code_, out);
    WriteRuns(RubyFrameChain(*layout_, {memory, Access::kHeld}, context), stack,
              {entry_, 0, stack.frames.size(), stack.is_whole}, out);
  }
  bool HasFramesElsewhere(const NativeStack& stack) noexcept override {
    return stack.PassesThrough(entry_);
  }

  // A thread sleeps on one condition variable for many reasons. It waits for
  // the lock if it is in the lock's queue.
  GuestLock FindAwaitedLock(GuestMemory& memory, const NativeStack& stack,
                            uintptr_t /*futex*/) override {
    const uintptr_t context =
        problem().empty() ? FindContext(memory, stack) : 0;
    if (context == 0) return {};
    const uintptr_t thread = memory.ReadWord(context + layout_->context_thread);
    const uintptr_t ractor = memory.ReadWord(thread + layout_->thread_ractor);
    const uintptr_t head = ractor + layout_->lock_queue;
    uintptr_t node = memory.ReadWord(head);
    for (int left = 4096; node != head && node != 0 && left > 0;
         --left, node = memory.ReadWord(node)) {
      if (node == thread + layout_->thread_queue_node) return {ractor, "GVL"};
    }
    return {};
  }
  Holder ReadHolder(GuestMemory& memory, uintptr_t ractor) override {
    uintptr_t thread = 0;
    if (!memory.Copy(ractor + layout_->lock_holder, &thread, sizeof thread))
      return {};
    if (thread == 0) return Holder::Nobody();
    if (memory.ReadWord(thread + layout_->thread_ractor) != ractor) return {};
    const uintptr_t native =
        layout_->thread_native != 0
            ? memory.ReadWord(thread + layout_->thread_native)
            : thread;
    return Holder::Thread(GuestReader(memory, Access::kAny)
                              .Read<uint32_t>(native + layout_->thread_id));
  }

 private:
  std::string Prepare(GuestSymbols& symbols, GuestMemory& memory) {
    const auto [major, minor] =
        GuestReader(memory, Access::kAny)
            .Read<std::array<uint32_t, 2>>(symbols.Find("ruby_api_version"));
    layout_ = std::ranges::find(kRubyLayouts, major * 100 + minor,
                                &RubyLayout::version);
    if (layout_ == std::end(kRubyLayouts))
      return "this is Ruby " + std::to_string(major) + '.' +
             std::to_string(minor);
    if (!kIsLp64) return "it is not a 64-bit build for Unix";
    // From 3.3 it is not exported. It is what calls the interpreter's loop.
    entry_ = symbols.FindFunction("rb_vm_exec");
    if (entry_.empty())
      entry_ =
          symbols.FindLargestCallee(symbols.FindFunction("rb_iseq_eval"), 2)
              .caller;
    return entry_.empty() ? "its interpreter has no unwind table" : "";
  }

  // The entry calls setjmp, so it keeps the fiber's context in its frame,
  // always at the same place.
  uintptr_t FindContext(GuestMemory& memory, const NativeStack& stack) {
    constexpr uintptr_t kMaxFrameSize = 1024;
    const GuestReader held(memory, Access::kHeld);
    int tries_left = 2;  // The innermost may be half built.
    for (size_t index = stack.Find(entry_);
         index < stack.frames.size() && tries_left-- > 0;
         index = stack.Find(entry_, index + 1)) {
      const AddressRange frame = stack.MemoryOf(index);
      const uintptr_t likely = context_slot_.load(std::memory_order_relaxed);
      for (uintptr_t step = 0; step < std::min(frame.size(), kMaxFrameSize);
           step += kWordSize) {
        const uintptr_t slot = (likely + step) % frame.size();
        const uintptr_t context = held.Read(frame.begin + slot);
        if (!IsContextOf(memory, context, stack)) continue;
        context_slot_.store(slot, std::memory_order_relaxed);
        return context;
      }
    }
    return 0;
  }

  // A context's tag is its innermost setjmp, on its own native stack.
  bool IsContextOf(GuestMemory& memory, uintptr_t context,
                   const NativeStack& stack) const {
    const AddressRange native = stack.MemoryOf(0, stack.frames.size());
    GuestRecord<64> head;
    if (context % kWordSize != 0 || context < kMinPageSize ||
        native.Contains(context) ||
        !memory.Copy(context, head.bytes, sizeof head.bytes))
      return false;
    const uintptr_t begin = head.At(layout_->context_stack);
    const uintptr_t end =
        begin + kWordSize * head.At(layout_->context_stack_words);
    const uintptr_t frame = head.At(layout_->context_frame);
    return native.Contains(head.At(layout_->context_tag)) && frame > begin &&
           frame < end && (end - frame) % layout_->frame_size == 0;
  }

  const AddressRange code_;
  AddressRange entry_;  // The function that starts each run.
  const RubyLayout* layout_ = nullptr;
  std::atomic<uintptr_t> context_slot_{0};
};

bool IsOfStandardLibrary(std::string_view /*function*/, std::string_view file) {
  return file.starts_with("<internal:") ||
         (file.find("/lib/ruby/") != std::string_view::npos &&
          file.find("/gems/") == std::string_view::npos);
}

}  // namespace

constinit const GuestRuntime kRuby = {
    .name = "Ruby",
    .language = {"Ruby", "[ruby]", 345, /*names_file=*/true,
                 IsOfStandardLibrary,
                 "Ruby's objects count only as whole pages, for the method "
                 "that needed a new one. What they point to counts by itself.",
                 "garbage_collect|gc_start|gc_continue|gc_rest",
                 "rb_iseq_new_|pm_iseq_new_|rb_parser_compile|pm_parse|rb_yjit_"
                 "compile|yjit::",
                 "ruby|libruby"},
    .symbol = "ruby_api_version",
    .open = OpenGuest<Ruby>,
    .claims_any_code = true};

}  // namespace tickwalk::internal

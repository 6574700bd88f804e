// All of V8's generated code keeps a frame pointer, and a JavaScript frame
// holds its function. Only the innermost code may have no frame: a function's
// first and last instructions, a bytecode's handler, or a small builtin.
#include "guests/node/node.h"

#include "guests/node/builtins.h"
#include "guests/node/code.h"
#include "guests/node/functions.h"
#include "guests/repeated_frames.h"

namespace tickwalk::internal {
namespace {

using Access = GuestReader::Access;
using Layout = V8Layout;

// Puts JavaScript's functions in place of V8's frames, for one stack. Each
// Write returns false if the stack must be cut there.
class FrameNamer {
 public:
  FrameNamer(const Layout& layout, V8Builtins& builtins, AnswerCache& answers,
             GuestMemory& memory, const NativeStack& stack,
             GuestFrameWriter& out)
      : layout_(layout),
        builtins_(builtins),
        held_(memory, Access::kHeld),
        heap_(layout, held_, answers, stack.thread),
        functions_(heap_, out),
        stack_(stack),
        out_(out) {}

  void Run() {
    for (size_t i = 0; i < stack_.frames.size(); ++i) {
      if (!stack_.places[i].is_runtimes) continue;
      if (out_.is_full() || !Write(i)) return out_.Cut();
    }
  }

 private:
  // What is known of one of V8's addresses.
  struct Site {
    uintptr_t pc = 0;
    uintptr_t builtin = 0;
    std::optional<V8Code> code;

    bool is_optimised() const { return code && code->shared(); }
  };

  // Only code that is known to be JavaScript's has a page that the thread
  // holds.
  Site Examine(uintptr_t pc, bool may_have_header, Access access) {
    Site site = {pc, builtins_.FindKnown(held_, pc), std::nullopt};
    if (site.builtin == 0 && may_have_header)
      site.code = V8Code::Around(heap_, held_.With(access), pc, out_.scratch());
    if (site.builtin == 0 && !site.code)
      site.builtin = builtins_.Find(held_, pc);
    return site;
  }

  // The frame's SharedFunctionInfo, if it has a function.
  V8Object FunctionAt(const FramePlace& place) const {
    // Constructors of each kind have their own type, just after a function's.
    constexpr uintptr_t kFunctionTypes = 17;
    const V8Object function =
        heap_.Load(held_.Read(place.fp - Layout::kFunction));
    if (function.type != V8Object::kNoType &&
        function.type - layout_.type.function >= kFunctionTypes)
      return {};
    const V8Object shared = heap_.Field(function, layout_.function_shared);
    return shared.type == layout_.type.shared ? shared : V8Object();
  }

  bool Write(size_t index) {
    const FramePlace& place = stack_.places[index];
    // What native code calls is never JavaScript, and the frame pointer may
    // still be that code's.
    const bool has_v8_caller = index + 1 < stack_.frames.size() &&
                               stack_.places[index + 1].is_runtimes;
    const bool is_built = place.sp + Layout::kFunction <= place.fp;
    const uintptr_t marker =
        is_built ? held_.Read(place.fp - Layout::kContextOrMarker) : 0;
    const bool has_context = !V8Heap::IsInteger(marker);
    const V8Object shared =
        has_context && has_v8_caller ? FunctionAt(place) : V8Object();
    const RepeatedFrames::Key key = {shared.address,
                                     ToAddress(stack_.frames[index]),
                                     functions_.last_script()};
    if (!place.is_interrupted &&
        repeated_.WriteAgain(key, out_, &functions_.last_script())) {
      out_.Replace(index);
      return true;
    }
    const Site site =
        Examine(key.position, has_context || !is_built || place.is_interrupted,
                shared && !place.is_interrupted ? Access::kHeld : Access::kAny);
    if (site.builtin != 0) stack_.frames[index] = ToPointer(site.builtin);
    if (place.is_interrupted) return WriteInterrupted(index, site, shared);
    if (shared) {
      const size_t start = out_.size();
      if (!WriteCaller(site, shared, place)) return false;
      // The interpreter's pc does not say where in the function it is.
      if (site.code && (site.is_optimised() || site.code->is_baseline()))
        repeated_.Remember(key, start, out_, functions_.last_script());
    } else if (site.builtin != 0) {
      return true;
    } else if (IsRegExp(site) ||
               (marker != 0 && marker == layout_.regexp_marker)) {
      out_.AddStub("regular expression");
    } else {
      return !has_context;  // WebAssembly's frames stay native ones.
    }
    out_.Replace(index);
    return true;
  }

  // A regular expression's code starts with a jump. A function's own copy of
  // the interpreter's entry does not.
  bool IsRegExp(const Site& site) const {
    if (!site.code || site.is_optimised() || site.code->is_baseline())
      return false;
    const auto first =
        held_.With(Access::kAny).Read<uint8_t>(site.code->start());
    return first == 0xe9 || first == 0xeb;
  }

  // `site` is a return address in the function of the frame at `place`.
  bool WriteCaller(const Site& site, V8Object shared, const FramePlace& place) {
    if (!site.is_optimised())
      return functions_.Write(shared, site.code && site.code->is_baseline()
                                          ? std::nullopt
                                          : InterpretedPosition(shared, place));
    if (site.code->shared().address != shared.address) return false;
    if (IsDeoptExit(site.pc)) return functions_.Write(shared, std::nullopt);
    return site.code->WriteFrames(site.pc - 1, functions_);
  }

  // A frame whose code has been thrown away returns to a `call [r13 + N]` at
  // the code's end, which says nothing of where the frame was.
  bool IsDeoptExit(uintptr_t pc) const {
    const auto bytes = held_.Read<std::array<uint8_t, 3>>(pc);
    return bytes[0] == 0x41 && bytes[1] == 0xff &&
           (bytes[2] == 0x55 || bytes[2] == 0x95);
  }

  // Unset unless the frame's slots hold this function's bytecode.
  std::optional<uint32_t> InterpretedPosition(V8Object shared,
                                              const FramePlace& place) const {
    if (place.sp + Layout::kBytecodeOffset > place.fp) return std::nullopt;
    V8Object bytecode = heap_.Field(shared, Layout::kSharedData);
    if (bytecode.type == layout_.type.code)
      bytecode = heap_.Field(bytecode, layout_.code_deopt_data);
    const uintptr_t offset = held_.Read(place.fp - Layout::kBytecodeOffset);
    if (bytecode.type != layout_.type.bytecode || !V8Heap::IsInteger(offset) ||
        held_.Read(place.fp - Layout::kBytecode) != bytecode.address + 1)
      return std::nullopt;
    const V8Object table = heap_.Field(bytecode, layout_.bytecode_positions);
    const uintptr_t size = heap_.Bytes(table).size();
    if (size == 0) return std::nullopt;
    // The slot counts from the array's tagged address, and the table from just
    // before the first bytecode. A script's own code may start where its first
    // function does, so the size is a part of the identity.
    return FindPosition(heap_, table,
                        Displace(2 - layout_.bytecode_header_size,
                                 V8Heap::ToInteger(offset)),
                        MixHash(functions_.IdentityOf(shared), size))
        .in_source;
  }

  // `shared` is the function at the frame pointer, which is the caller if the
  // running code has no frame.
  bool WriteInterrupted(size_t index, const Site& site, V8Object shared) {
    const FramePlace& place = stack_.places[index];
    bool owns_frame = site.code && site.code->is_baseline();
    if (site.is_optimised()) {
      if (!site.code->WriteFrames(site.pc, functions_)) return false;
      owns_frame =
          site.code->shared().address == shared.address && !IsAtFrameEdge(site);
    } else if (IsRegExp(site)) {
      out_.AddStub("regular expression");
    } else if (owns_frame && shared &&
               !functions_.Write(shared, std::nullopt)) {
      return false;
    }
    if (site.code) out_.Replace(index);
    if (owns_frame || !shared) return true;
    if (!WriteCaller(FindCall(shared, place), shared, place)) return false;
    out_.Place(index + 1);
    return true;
  }

  // Only recursion needs this: whether the instruction is `push rbp`,
  // `mov rbp, rsp` or a return.
  bool IsAtFrameEdge(const Site& site) const {
    const auto bytes = held_.Read<std::array<uint8_t, 3>>(site.pc);
    return site.pc == site.code->start() || bytes[0] == 0x55 ||
           bytes[0] == 0xc2 || bytes[0] == 0xc3 ||
           bytes == std::array<uint8_t, 3>{0x48, 0x89, 0xe5};
  }

  // Code with no frame has its return address at or near the top of the stack.
  Site FindCall(V8Object shared, const FramePlace& place) {
    const GuestReader careful = held_.With(Access::kAny);
    for (uintptr_t at = place.sp;
         at < std::min(place.sp + 3 * kWordSize, place.fp); at += kWordSize) {
      const uintptr_t pc = held_.Read(at);
      if (builtins_.FindKnown(held_, pc) != 0) break;
      uint8_t bytes[16];
      const uintptr_t begin = pc - sizeof bytes / 2;
      MemoryView code({begin, begin + sizeof bytes}, bytes);
      if (!careful.Copy(begin, bytes, sizeof bytes) ||
          !Cpu::FollowsCall(code, pc))
        continue;
      const Site site = Examine(pc, true, Access::kAny);
      if (site.code && (!site.is_optimised() ||
                        site.code->shared().address == shared.address))
        return site;
    }
    return {};
  }

  const Layout& layout_;
  V8Builtins& builtins_;
  const GuestReader held_;
  const V8Heap heap_;
  FunctionWriter functions_;
  RepeatedFrames repeated_;
  const NativeStack& stack_;
  GuestFrameWriter& out_;
};

class Node final : public Guest {
 public:
  Node(GuestSymbols& symbols, GuestMemory& memory) {
    const uintptr_t function = symbols.Find("_ZN2v82V810GetVersionEv");
    code_ = symbols.CodeAround(function);
    std::string cause = FindV8Layout(symbols, memory, &layout_);
    if (cause.empty() &&
        builtins_
            .emplace(layout_, memory, symbols.UncoveredCodeAround(function))
            .empty())
      cause = "V8's builtins cannot be told from its other code";
    NoteProblem(
        cause,
        "tickwalk reads Node 18, 20, 22, 24 and 26. Try node --perf-prof");
  }

  // V8 does not say where it puts code, so all that is in no file counts.
  bool Holds(GuestMemory& memory, uintptr_t address,
             bool is_in_file) noexcept override {
    return problem().empty() && address >= kMinPageSize &&
           (!is_in_file ||
            builtins_->Find({memory, Access::kAny}, address) != 0);
  }

  // Only V8's own C++ calls generated code.
  std::optional<RuntimeStep> StepOut(GuestMemory& memory, const Frame& frame,
                                     bool /*is_innermost*/,
                                     StackReader& stack) noexcept override {
    RuntimeStep step = {
        {0, frame.fp + 2 * kWordSize, 0, Frame::kUnknown, 0, false}};
    Frame& caller = step.caller;
    if (frame.fp < frame.sp || !stack.Read(frame.fp, &caller.fp) ||
        !stack.Read(frame.fp + kWordSize, &caller.pc) ||
        caller.pc < kMinPageSize)
      return std::nullopt;
    step.is_runtimes =
        !code_.Contains(caller.pc) ||
        builtins_->FindKnown({memory, Access::kAny}, caller.pc) != 0;
    // The frame pointer may still be the caller's, which is then skipped.
    step.is_guess = frame.interrupted && !step.is_runtimes;
    return step;
  }

  void ReadFrames(GuestMemory& memory, const NativeStack& stack,
                  GuestFrameWriter& out) noexcept override {
    if (problem().empty())
      return FrameNamer(layout_, *builtins_, answers_, memory, stack, out)
          .Run();
    if (stack.PassesThrough(code_)) out.Explain(kNode.name, problem());
  }

 private:
  AddressRange code_;
  Layout layout_ = {};
  std::optional<V8Builtins> builtins_;
  AnswerCache answers_;
};

}  // namespace

constinit const GuestRuntime kNode = {.name = "Node",
                                      .language = kJavaScript,
                                      .symbol = "v8dbg_SmiTag",
                                      .open = OpenGuest<Node>,
                                      .lasting_library = "/libnode.so",
                                      .claims_any_code = true};
}  // namespace tickwalk::internal

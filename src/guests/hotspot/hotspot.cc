#include "guests/hotspot/hotspot.h"

#include <algorithm>

#include "guests/hotspot/code_cache.h"
#include "guests/hotspot/compressed_stream.h"
#include "guests/hotspot/methods.h"
#include "guests/hotspot/monitors.h"
#include "guests/hotspot/stepper.h"
#include "guests/repeated_frames.h"

namespace tickwalk::internal {
namespace {

using Access = GuestReader::Access;
using Layout = HotSpotLayout;

// Puts Java's methods in place of the code cache's frames, for one stack. Each
// Write returns false if the stack must be cut there.
class FrameNamer {
 public:
  FrameNamer(const Layout& layout, GuestMemory& memory,
             const NativeStack& stack, GuestFrameWriter& out)
      : layout_(layout),
        cache_(layout, memory),
        reader_(memory, Access::kHeld),
        stack_(stack),
        out_(out) {}

  void Run() {
    for (size_t i = 0; i < stack_.frames.size(); ++i) {
      if (!stack_.places[i].is_runtimes) continue;
      if (out_.is_full() || !Write(i)) return out_.Cut();
      out_.Replace(i);
    }
  }

 private:
  bool Write(size_t index) {
    const FramePlace& place = stack_.places[index];
    const uintptr_t pc = ToAddress(stack_.frames[index]);
    // A guess may have led to what a dead frame left behind.
    reader_ = reader_.With(place.is_guessed ? Access::kAny : Access::kHeld);
    const RepeatedFrames::Key key = {0, pc, last_file_};
    if (!place.is_interrupted && repeated_.WriteAgain(key, out_, &last_file_))
      return true;
    if (cache_.IsInterpreter(pc)) return WriteInterpreted(index);
    if (cache_.IsCallStub(pc)) return true;
    const std::optional<CodeBlob> blob =
        cache_.Find(place.is_interrupted ? pc : pc - 1);
    if (blob && blob->is_method) {
      const size_t start = out_.size();
      if (!WriteCompiled(*blob, pc, place)) return false;
      // All deoptimised frames return to one address, so that does not identify
      // them.
      if (!place.is_interrupted && !cache_.IsDeoptHandler(*blob, pc))
        repeated_.Remember(key, start, out_, last_file_);
      return true;
    }
    char room[64];
    out_.AddStub(blob ? cache_.NameOf(*blob, room) : "stub");
    return true;
  }

  bool WriteInterpreted(size_t index) {
    const FramePlace& place = stack_.places[index];
    // Unless the walk has stepped by the frame pointer, that is another's.
    if (place.fp - place.sp < Layout::kFixedFrameSize ||
        index + 1 == stack_.frames.size() ||
        stack_.places[index + 1].is_guessed) {
      out_.AddStub("interpreter");
      return true;
    }
    const std::optional<JavaMethod> method = JavaMethod::At(
        layout_, reader_, reader_.Read(place.fp - Layout::kMethod));
    if (!method) return false;
    // The frame's slot is brought up to date only for a call.
    const AddressRange bytecode = method->bytecode();
    uintptr_t at =
        index == 0 && stack_.registers != nullptr
            ? stack_.registers->Get(Layout::kBytecodeRegister).value_or(0)
            : 0;
    if (!bytecode.Contains(at))
      at = reader_.Read(place.fp - Layout::kBytecodePointer);
    method->WriteFrame(
        bytecode.Contains(at) ? static_cast<uint32_t>(at - bytecode.begin) : 0,
        &last_file_, out_);
    return true;
  }

  bool WriteMethod(uintptr_t address, uint32_t bytecode_index) {
    const std::optional<JavaMethod> method =
        JavaMethod::At(layout_, reader_, address);
    if (!method || out_.is_full()) return false;
    method->WriteFrame(bytecode_index, &last_file_, out_);
    return true;
  }

  // Each scope gives its caller's offset, then its method and bytecode index,
  // both counted from 1.
  bool WriteCompiled(const CodeBlob& blob, uintptr_t pc,
                     const FramePlace& place) {
    const auto& field = layout_.nmethod;
    const uintptr_t at = blob.address;
    const auto offset = [&](uintptr_t which) {
      return reader_.Read<uint32_t>(at + which);
    };
    if (cache_.IsDeoptHandler(blob, pc))
      pc = reader_.Read(place.sp + offset(field.original_pc));
    const bool is_split = layout_.has_split_blobs();
    const uintptr_t data =
        is_split ? reader_.Read(at + field.immutable_data) : at;
    uint32_t scope =
        pc < blob.prologue_end || !blob.code.Contains(pc - 1)
            ? 0
            : FindScope(
                  {data + offset(field.pcs), data + offset(field.pcs_end)},
                  pc - blob.code.begin + (place.is_interrupted ? 1 : 0));
    if (scope == 0) return WriteMethod(reader_.Read(at + field.method), 0);
    const uintptr_t scopes = is_split ? data + offset(field.scopes)
                                      : reader_.Read(at + field.scopes);
    const uintptr_t methods =
        is_split ? reader_.Read(at + layout_.blob.mutable_data) +
                       offset(layout_.blob.relocation_size)
                 : at + offset(field.metadata);
    while (scope != 0) {
      constexpr uintptr_t kLongestScope = 15;
      CompressedStream in(layout_, reader_,
                          {scopes + scope, scopes + scope + kLongestScope});
      scope = in.ReadNumber();
      const uintptr_t method = methods + (in.ReadNumber() - 1) * kWordSize;
      if (!WriteMethod(reader_.Read(method), std::max(in.ReadNumber(), 1U) - 1))
        return false;
    }
    return true;
  }

  // Each entry describes the instructions that end at its offset. The last one
  // has no scope.
  uint32_t FindScope(AddressRange entries, uintptr_t code_offset) const {
    const auto& field = layout_.pc_desc;
    if (entries.empty()) return 0;
    uintptr_t low = 0;
    for (uintptr_t high = entries.size() / field.size; low < high;) {
      const uintptr_t middle = low + (high - low) / 2;
      reader_.Read<int32_t>(entries.begin + middle * field.size + field.pc) <
              static_cast<int64_t>(code_offset)
          ? low = middle + 1
          : high = middle;
    }
    const uintptr_t entry = entries.begin + low * field.size;
    return entries.Contains(entry) ? reader_.Read<uint32_t>(entry + field.scope)
                                   : 0;
  }

  const Layout& layout_;
  const CodeCache cache_;
  GuestReader reader_;
  const NativeStack& stack_;
  GuestFrameWriter& out_;
  uintptr_t last_file_ = 0;
  RepeatedFrames repeated_;
};

class HotSpot final : public Guest {
 public:
  HotSpot(GuestSymbols& symbols, GuestMemory& memory) {
    NoteProblem(FindHotSpotLayout(symbols, memory, &layout_),
                "tickwalk reads HotSpot 17, 21 and 25. Try java "
                "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                "-XX:+DumpPerfMapAtExit");
  }

  // Without this flag the compilers note what is inlined only at safepoints. It
  // adds to their notes and changes no code. HotSpot sets it likewise for any
  // tool that listens for compiled methods.
  void PrepareOwnProcess() override {
    if (problem().empty() && layout_.precise_debug_flag != 0)
      *ToPointer<volatile bool>(layout_.precise_debug_flag) = true;
  }

  bool Holds(GuestMemory& memory, uintptr_t address,
             bool is_in_file) noexcept override {
    return problem().empty() && !is_in_file &&
           CodeCache(layout_, memory).range().Contains(address);
  }

  std::optional<RuntimeStep> StepOut(GuestMemory& memory, const Frame& frame,
                                     bool is_innermost,
                                     StackReader& stack) noexcept override {
    return StepOutOfHotSpotFrame(layout_, memory, frame, is_innermost, stack);
  }

  void ReadFrames(GuestMemory& memory, const NativeStack& stack,
                  GuestFrameWriter& out) noexcept override {
    if (problem().empty()) return FrameNamer(layout_, memory, stack, out).Run();
    if (stack.PassesThrough(layout_.vm_code))
      out.Explain(kHotSpot.name, problem());
  }

  GuestLock FindAwaitedLock(GuestMemory& memory, const NativeStack& stack,
                            uintptr_t /*futex*/) override {
    return {problem().empty() ? monitors_.FindPending(memory, stack) : 0};
  }
  Holder ReadHolder(GuestMemory& memory, uintptr_t lock) override {
    return monitors_.ReadOwner(memory, lock);
  }

 private:
  Layout layout_ = {};
  JavaMonitors monitors_{layout_};
};

}  // namespace

constinit const GuestRuntime kHotSpot = {.name = "Java",
                                         .language = kJava,
                                         .symbol = "gHotSpotVMStructs",
                                         .open = OpenGuest<HotSpot>,
                                         .lasting_library = "/libjvm.so"};
}  // namespace tickwalk::internal

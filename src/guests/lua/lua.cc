// No symbol leads to the running coroutine. It is an argument of the
// interpreter, so it is looked for in that function's native frames.
#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "guests/guest.h"
#include "guests/lua/call_chain.h"

namespace tickwalk::internal {

namespace {

using Access = GuestReader::Access;

// Finds the coroutine that a native frame of the interpreter runs.
class StateFinder {
 public:
  StateFinder(const LuaLayout& layout, GuestMemory& memory,
              const NativeStack& stack)
      : layout_(layout), any_(memory, Access::kAny), stack_(stack) {}

  // The frames may also hold the coroutine that resumed this one, but that
  // one's protected call is further out.
  uintptr_t Find(size_t index) const {
    uintptr_t best = 0;
    uintptr_t best_jump = 0;
    uintptr_t last = 0;
    ForEachWord(index, [&](uintptr_t word) {
      if (word == best || word == std::exchange(last, word) ||
          !IsRunningState(word))
        return;
      const uintptr_t jump = ErrorJumpAbove(word, stack_.places[index].sp);
      if (best == 0 || jump < best_jump) {
        best = word;
        best_jump = jump;
      }
    });
    return best;
  }

  bool IsNear(size_t index, uintptr_t state) const {
    bool is_found = false;
    ForEachWord(index, [&](uintptr_t word) { is_found |= word == state; });
    return is_found;
  }

 private:
  // The caller needs the state afterwards. So it is in that frame, or in a
  // register that the interpreter has saved.
  template <typename Visit>
  void ForEachWord(size_t index, Visit visit) const {
    constexpr size_t kMaxWords = 96;
    const AddressRange memory = stack_.MemoryOf(index, 2);
    const AddressRange all = stack_.MemoryOf(0, stack_.frames.size());
    const auto take = [&](uintptr_t word) {
      if (word % kWordSize == 0 && word > kMinPageSize * 16 &&
          !all.Contains(word))
        visit(word);
    };
    uintptr_t words[kMaxWords];
    const size_t count = std::min(memory.size() / kWordSize, kMaxWords);
    if (!memory.empty() &&
        any_.With(Access::kHeld).Copy(memory.begin, words, count * kWordSize))
      std::for_each(words, words + count, take);
    for (unsigned number = 0; index == 0 && stack_.registers != nullptr &&
                              number < Cpu::kRegisterCount;
         ++number)
      take(stack_.registers->Get(number).value_or(0));
  }

  bool IsRunningState(uintptr_t state) const {
    GuestRecord<256> head;
    if (!any_.Copy(state, head.bytes, layout_.state_error_jump + kWordSize) ||
        head.At<uint8_t>(layout_.object_type) != layout_.thread_type ||
        head.At<uint8_t>(layout_.state_status) != 0)
      return false;
    // One that runs nothing has its only call at the stack's start.
    const uintptr_t function =
        any_.Read(head.At(layout_.state_call) + layout_.call_function);
    return function > head.At(layout_.state_stack) &&
           function < head.At(layout_.state_stack_end);
  }

  // Each protected call has a record on the native stack, which starts with a
  // link to the one before.
  uintptr_t ErrorJumpAbove(uintptr_t state, uintptr_t sp) const {
    uintptr_t jump = any_.Read(state + layout_.state_error_jump);
    for (uintptr_t below = 0; jump > below && jump < sp;)
      jump = any_.Read(below = jump);
    return jump >= sp ? jump : UINTPTR_MAX;
  }

  const LuaLayout& layout_;
  const GuestReader any_;
  const NativeStack& stack_;
};

class Lua final : public Guest {
 public:
  Lua(GuestSymbols& symbols, GuestMemory& memory)
      : code_(symbols.CodeAround(symbols.Find("lua_resume"))),
        resume_(symbols.FindFunction("lua_resume")) {
    NoteProblem(Prepare(symbols, memory),
                "tickwalk reads 64-bit Lua 5.1, and 5.2 to 5.4 from 5.2.2, "
                "5.3.2 and 5.4.3");
  }

  // Each coroutine has its own chain of calls, and its own stretch of the
  // native stack.
  void ReadFrames(GuestMemory& memory, const NativeStack& stack,
                  GuestFrameWriter& out) noexcept override {
    if (!problem().empty())
      return stack.PassesThrough(code_) ? out.Explain(kLua.name, problem())
                                        : void();
    for (size_t begin = stack.Find(interpreter_);
         begin < stack.frames.size();) {
      const StateFinder finder(*layout_, memory, stack);
      const uintptr_t state = finder.Find(begin);
      const size_t resume = stack.Find(resume_, begin);
      size_t end = stack.Find(interpreter_, begin + 1);
      while (state != 0 && end < resume && finder.IsNear(end, state))
        end = stack.Find(interpreter_, end + 1);
      // From 5.2, a protected call that has yielded goes on without its native
      // frames.
      const bool has_all = resume < stack.frames.size()
                               ? layout_->version == 501
                               : stack.is_whole;
      if (state != 0 &&
          !WriteRuns(LuaCallChain(*layout_, {memory, Access::kHeld}, state,
                                  stack, interpreter_),
                     stack,
                     {interpreter_, begin, std::min(end, resume), has_all},
                     out))
        return;
      begin = end;
    }
  }
  bool HasFramesElsewhere(const NativeStack& stack) noexcept override {
    return stack.PassesThrough(interpreter_);
  }

 private:
  std::string Prepare(GuestSymbols& symbols, GuestMemory& memory) {
    std::array<char, 40> text = {};
    memory.Copy(symbols.Find("lua_ident"), text.data(), text.size() - 1);
    const std::string_view ident = text.data();
    const size_t digits =
        std::min(ident.find_first_of("0123456789"), ident.size());
    const std::string release(
        ident.substr(digits, ident.find(' ', digits) - digits));
    // Earlier releases have other structures.
    constexpr std::string_view kOldest[] = {"5.1.0", "5.2.2", "5.3.2", "5.4.3"};
    static_assert(std::size(kOldest) == std::size(kLuaLayouts));
    for (size_t i = 0; i < std::size(kOldest); ++i) {
      if (release.starts_with(kOldest[i].substr(0, 4)) &&
          (release >= kOldest[i] || release.size() > kOldest[i].size()))
        layout_ = &kLuaLayouts[i];
    }
    if (layout_ == nullptr) return "this is Lua " + release;
    if (!kIsLp64) return "it is not a 64-bit build for Unix";
    const bool is_old = layout_->version <= 502;
    interpreter_ =
        symbols
            .FindLargestCallee(
                symbols.FindFunction(layout_->version == 501 ? "lua_call"
                                                             : "lua_callk"),
                is_old ? 2 : 3)
            .callee;
    return interpreter_.empty() ? "its interpreter has no unwind table" : "";
  }

  const AddressRange code_;
  const AddressRange resume_;
  AddressRange interpreter_;
  const LuaLayout* layout_ = nullptr;
};

bool IsOfLibrary(std::string_view /*function*/, std::string_view file) {
  return file == LuaCallChain::kNativeFile;
}

}  // namespace

constinit const GuestRuntime kLua = {
    .name = "Lua",
    .language = {"Lua", "[lua]", 235, /*names_file=*/true, IsOfLibrary, nullptr,
                 "luaC_step|luaC_fullgc", "lua_load", "lua|liblua"},
    .symbol = "lua_ident",
    .open = OpenGuest<Lua>};

}  // namespace tickwalk::internal

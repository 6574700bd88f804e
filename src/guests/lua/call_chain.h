#ifndef TICKWALK_GUESTS_LUA_CALL_CHAIN_H_
#define TICKWALK_GUESTS_LUA_CALL_CHAIN_H_

#include <cstdint>
#include <optional>

#include "guests/interpreter_runs.h"
#include "guests/lua/prototype.h"

namespace tickwalk::internal {

// One coroutine's calls, for WriteRuns. Signal-safe.
class LuaCallChain {
 public:
  // `interpreter` is the code of the interpreter's loop.
  LuaCallChain(const LuaLayout& layout, GuestReader reader, uintptr_t state,
               const NativeStack& stack, AddressRange interpreter)
      : layout_(layout),
        reader_(reader),
        first_call_(layout.state_first_call != 0
                        ? reader.Read(state + layout.state_first_call)
                        : 0),
        next_(ReadCall(reader.Read(state + layout.state_call),
                       layout.state_pc != 0 ? state + layout.state_pc : 0)) {
    // These two versions note their place only before they call out.
    if (!next_.prototype || (layout.version != 501 && layout.version != 504) ||
        !interpreter.Contains(ToAddress(stack.frames[0])))
      return;
    const uintptr_t place = stack.FindRegisterIn(next_.prototype->code());
    next_.prototype->MoveTo(place != 0 ? place : next_.prototype->code().begin);
  }

  ChainLink Next(GuestFrameWriter& out) noexcept {
    using Kind = ChainLink::Kind;
    if (next_.address == 0) return {};
    const Call call = next_;
    const Call& caller = next_ =
        ReadCall(layout_.call_previous != 0
                     ? reader_.Read(call.address + layout_.call_previous)
                     : call.address - layout_.call_size,
                 0);
    const bool is_called = caller.prototype && caller.prototype->IsAtCall();
    const bool ends_run =
        call.is_lua &&
        (!is_called || (call.status & layout_.status_fresh) != 0 ||
         (layout_.status_reentry & ~call.status) != 0);
    if (call.is_lua && !call.prototype) return {Kind::kDamaged, ends_run};
    const uintptr_t name = caller.prototype && !ends_run && !call.is_tail_call
                               ? caller.prototype->FindCalleesName()
                               : 0;
    if (!call.prototype && name == 0) return {Kind::kHidden};

    const uint32_t first_line =
        call.prototype ? call.prototype->first_line() : 0;
    out.StartFrame(call.prototype ? call.prototype->Line() : 0);
    if (call.prototype && first_line == 0) {
      out.AddUtf8("<main>");
    } else if (name != 0) {
      out.AddUtf8(reader_, name + layout_.string_text);
    } else {
      out.AddUtf8("<anonymous>");
    }
    // One variable can hold many functions in turn, which must not be taken for
    // one.
    if (first_line != 0) {
      out.AddUtf8(":");
      out.AddNumber(first_line);
    }
    out.EndText();
    const uintptr_t source = call.prototype ? call.prototype->source() : 0;
    if (!call.prototype) {
      out.AddUtf8(kNativeFile);
    } else if (source == 0 || source != last_source_) {
      call.prototype->WriteFile(out);
    }
    out.EndText();
    last_source_ = source;
    return {Kind::kWritten, ends_run};
  }

  static constexpr const char* kNativeFile = "C";

 private:
  struct Call {
    uintptr_t address = 0;  // 0 past the last.
    uint32_t status = 0;
    bool is_lua = false;
    bool is_tail_call = false;
    std::optional<LuaPrototype> prototype = std::nullopt;
  };

  // `pc_slot` is set if the call's own is out of date. The first call only
  // stands for the host.
  Call ReadCall(uintptr_t address, uintptr_t pc_slot) const {
    if (address <= first_call_ ||
        (layout_.call_previous != 0 &&
         reader_.Read(address + layout_.call_previous) == 0))
      return {};
    Call call = {address};
    const uintptr_t closure =
        reader_.Read(reader_.Read(address + layout_.call_function));
    if (layout_.call_status == 0) {
      call.is_lua =
          reader_.Read<uint8_t>(closure + layout_.closure_is_native) == 0;
      call.is_tail_call =
          call.is_lua &&
          reader_.Read<uint32_t>(address + layout_.call_tail_calls) != 0;
    } else {
      call.status = reader_.Read<uint8_t>(address + layout_.call_status);
      call.is_lua =
          (call.status & (layout_.status_lua | layout_.status_native)) ==
          layout_.status_lua;
      call.is_tail_call = (call.status & layout_.status_tail) != 0;
    }
    if (call.is_lua)
      call.prototype = LuaPrototype::Of(
          layout_, reader_, closure,
          reader_.Read(pc_slot != 0 ? pc_slot : address + layout_.call_pc));
    return call;
  }

  const LuaLayout& layout_;
  const GuestReader reader_;
  const uintptr_t first_call_;
  Call next_;
  uintptr_t last_source_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_LUA_CALL_CHAIN_H_

#include <new>
#include <span>

#include "c_api/convert.h"
#include "tickwalk/code_events.h"
#include "tickwalk/eh_frame_builder.h"
#include "tickwalk/return_address.h"
#include "tickwalk/scopes.h"
#include "tickwalk/span.h"

using namespace tickwalk;
using namespace tickwalk::internal;

namespace {

// The start of a tw_scope. The C++ object comes after it.
struct ScopeHead {
  Scope* scope;
  void (*destroy)(Scope*);
};

ScopeHead& HeadOf(tw_scope* storage) {
  return *std::launder(reinterpret_cast<ScopeHead*>(storage->opaque));
}

template <typename T, typename... Arguments>
void Enter(tw_scope* storage, Arguments... arguments) {
  static_assert(sizeof(ScopeHead) + sizeof(T) <= sizeof *storage);
  auto* head = new (storage->opaque)
      ScopeHead{nullptr, [](Scope* scope) { static_cast<T*>(scope)->~T(); }};
  head->scope = new (head + 1) T(arguments...);
}

// A scope together with the object that it refers to, which is made first.
template <typename Subject, typename Base>
struct Owning final : Subject, Base {
  template <typename Function>
  Owning(Function function, void* data)
      : Subject(function, data), Base(static_cast<const Subject&>(*this)) {}
};

class CInterpreterFrames : public InterpreterFrames {
 public:
  using Function = int (*)(uintptr_t*, const void**, void*);
  CInterpreterFrames(Function next, void* data) : next_(next), data_(data) {}
  bool Next(uintptr_t* cursor, const void** bytecode) const noexcept override {
    return next_(cursor, bytecode, data_) != 0;
  }

 private:
  Function next_;
  void* data_;
};

class CSimulator : public Simulator {
 public:
  using Function = int (*)(tw_registers*, const void**, const void**, void*);
  CSimulator(Function get_state, void* data)
      : get_state_(get_state), data_(data) {}
  bool GetState(State* state) const noexcept override {
    tw_registers registers = ToC(RegisterState());
    const bool has_state = get_state_(&registers, &state->stack_begin,
                                      &state->stack_end, data_) != 0;
    state->registers = FromC(registers);
    return has_state;
  }

 private:
  Function get_state_;
  void* data_;
};

}  // namespace

void tw_enter_state(tw_scope* scope, int state) {
  Enter<VmStateScope>(scope, static_cast<VmState>(state));
}
void tw_enter_guest(tw_scope* scope) { Enter<EntryScope>(scope); }
void tw_enter_exit(tw_scope* scope, const void* function,
                   void* const* return_slot, const void* sp, const void* fp) {
  Enter<ExitScope>(scope, function, return_slot, sp, fp);
}
void tw_enter_callback(tw_scope* scope, const void* callback) {
  Enter<ExternalCallbackScope>(scope, callback);
}
void tw_enter_interpreted_frame(tw_scope* scope, const void* bytecode) {
  Enter<InterpretedFrameScope>(scope, bytecode);
}
void tw_set_bytecode_offset(tw_scope* interpreted_frame, size_t offset) {
  static_cast<InterpretedFrameScope*>(HeadOf(interpreted_frame).scope)
      ->set_offset(offset);
}
void tw_enter_interpreter(tw_scope* scope, CInterpreterFrames::Function next,
                          void* data) {
  Enter<Owning<CInterpreterFrames, InterpreterScope>>(scope, next, data);
}
void tw_enter_simulator(tw_scope* scope, CSimulator::Function get_state,
                        void* data) {
  Enter<Owning<CSimulator, SimulatorScope>>(scope, get_state, data);
}
void tw_enter_label(tw_scope* scope, const char* key, const char* value) {
  Enter<ScopedLabel>(scope, OrEmpty(key), OrEmpty(value));
}
void tw_capture_labels(tw_labels* labels) {
  static_assert(sizeof(SampleLabels) <= sizeof *labels);
  new (labels->opaque) SampleLabels(CaptureLabels());
}
void tw_enter_labels(tw_scope* scope, const tw_labels* labels) {
  Enter<ScopedLabels, const SampleLabels&>(
      scope,
      *std::launder(reinterpret_cast<const SampleLabels*>(labels->opaque)));
}
void tw_enter_span(tw_scope* scope, const char* name, const char* trace_id) {
  Enter<ScopedSpan>(scope, OrEmpty(name), OrEmpty(trace_id));
}
void tw_span_begin(tw_span* span, const char* name, const char* trace_id) {
  static_assert(sizeof(Span) <= sizeof *span);
  new (span->opaque) Span(OrEmpty(name), OrEmpty(trace_id));
}
void tw_span_end(tw_span* span) {
  std::launder(reinterpret_cast<Span*>(span->opaque))->End();
}
void tw_enter_work_on_span(tw_scope* scope, const tw_span* span) {
  Enter<ScopedSpan, const Span&>(
      scope, *std::launder(reinterpret_cast<const Span*>(span->opaque)));
}
void tw_end_inner_scopes(tw_scope* scope) {
  HeadOf(scope).scope->EndInnerScopes();
}
void tw_leave(tw_scope* scope) { HeadOf(scope).destroy(HeadOf(scope).scope); }

tw_runtime* tw_runtime_create() {
  return NoteIfNull(new (std::nothrow) tw_runtime);
}
void tw_runtime_destroy(tw_runtime* runtime) { delete runtime; }
void tw_runtime_acquire(tw_runtime* runtime) { runtime->Acquire(); }
void tw_runtime_release(tw_runtime* runtime) { runtime->Release(); }
void tw_set_return_address_resolver(void** (*resolver)(void** slot)) {
  SetReturnAddressResolver(resolver);
}
void** tw_resolve_return_address_slot(void** slot) {
  return ResolveReturnAddressSlot(slot);
}

tw_status tw_code_created(const tw_code* code) {
  return ToC(GuardedCall([given = ReadSized(code)] {
    CodeDescription own = {
        static_cast<CodeKind>(given.kind),
        given.start,
        given.size,
        OrEmpty(given.name),
        OrEmpty(given.file),
        {},
        {},
        {given.eh_frame, given.eh_frame + given.eh_frame_size}};
    for (size_t i = 0; i < given.line_count; ++i)
      own.positions.push_back(
          {given.line_offsets[i], given.lines[i], 0,
           given.line_inlined != nullptr ? given.line_inlined[i] : -1});
    for (const tw_inlined_function& call :
         std::span(given.inlined, given.inlined_count))
      own.inlined.push_back({OrEmpty(call.name), OrEmpty(call.file),
                             call.call_line, call.caller});
    return CodeCreated(std::move(own));
  }));
}
tw_status tw_build_eh_frame(
    const tw_frame_step* steps, size_t count, size_t code_size,
    void (*write)(const uint8_t* bytes, size_t size, void* data), void* data) {
  EhFrameBuilder builder;
  for (const tw_frame_step& step : std::span(steps, count)) {
    if (step.step < TW_STEP_SET_CFA || step.step > TW_STEP_RESTORED ||
        step.reg < TW_REGISTER_SP || step.reg > TW_REGISTER_LINK)
      return ToC(
          GuardedCall([] { return Refusal("no such step or register"); }));
    const auto reg = static_cast<EhFrameBuilder::Register>(step.reg);
    if (step.step == TW_STEP_SET_CFA)
      builder.SetCfa(step.offset, reg, step.distance);
    if (step.step == TW_STEP_SAVED)
      builder.Saved(step.offset, reg, step.distance);
    if (step.step == TW_STEP_RESTORED) builder.Restored(step.offset, reg);
  }
  const std::vector<uint8_t> bytes = builder.Finish(code_size);
  if (bytes.empty()) return ToC(OutOfMemory());
  write(bytes.data(), bytes.size(), data);
  return TW_OK;
}

tw_status tw_code_moved(const void* old_start, const void* new_start) {
  return ToC(CodeMoved(old_start, new_start));
}
tw_status tw_code_deleted(const void* start) { return ToC(CodeDeleted(start)); }
tw_status tw_start_perf_map() { return ToC(StartPerfMap()); }
tw_status tw_start_jit_dump(const char* folder) {
  return ToC(GuardedCall([folder] { return StartJitDump(OrEmpty(folder)); }));
}
tw_status tw_stop_perf_files() { return ToC(StopPerfFiles()); }

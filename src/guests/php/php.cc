#include <algorithm>
#include <atomic>
#include <string_view>
#include <utility>

#include "guests/guest.h"
#include "guests/interpreter_runs.h"
#include "guests/php/layout.h"

namespace tickwalk::internal {

namespace {

using Access = GuestReader::Access;

constexpr const char* kBuiltIn = "built-in";
constexpr const char* kAdvice =
    "tickwalk reads 64-bit PHP 8.0 to 8.2, 8.4 and 8.5, without thread safety "
    "or debugging";

// The engine's frames, for WriteRuns.
class FrameChain {
 public:
  FrameChain(const PhpLayout& layout, GuestReader reader, uintptr_t frame,
             const NativeStack& stack)
      : layout_(layout), reader_(reader), frame_(frame), stack_(stack) {}

  ChainLink Next(GuestFrameWriter& out) noexcept {
    using Kind = ChainLink::Kind;
    if (frame_ == 0) return {lacks_callers_ ? Kind::kDamaged : Kind::kEnd};
    const uintptr_t frame =
        std::exchange(frame_, reader_.Read(frame_ + layout_.frame_previous));
    const bool is_innermost = std::exchange(is_first_, false);
    const uintptr_t function = reader_.Read(frame + layout_.frame_function);
    if (function == 0) return {Kind::kHidden};
    const auto type = reader_.Read<uint8_t>(function + layout_.function_type);
    const uintptr_t name = reader_.Read(function + layout_.function_name);
    if (type == layout_.built_in_type) {
      if (name == 0) return {Kind::kHidden};
      WriteName(function, name, 0, out);
      out.AddUtf8(kBuiltIn);
      out.EndText();
      last_file_ = 0;
      return {Kind::kWritten};
    }
    const auto flags = reader_.Read<uint32_t>(frame + layout_.frame_flags);
    // A generator becomes the current frame just before it is linked to its
    // caller.
    lacks_callers_ = frame_ == 0 && (flags & layout_.generator_flag) != 0;
    if (lacks_callers_) return {Kind::kHidden};
    const bool ends_run = (flags & layout_.top_flag) != 0;
    const uintptr_t file = reader_.Read(function + layout_.function_file);
    if ((type != layout_.user_type && type != layout_.eval_type) || file == 0)
      return {Kind::kDamaged, ends_run};
    WriteName(function, name, LineOf(frame, function, is_innermost), out);
    if (std::exchange(last_file_, file) != file)
      out.AddUtf8(reader_, file + layout_.string_text);
    out.EndText();
    return {Kind::kWritten, ends_run};
  }

 private:
  // The running instruction may be in a register, and is then saved only for a
  // call.
  uint32_t LineOf(uintptr_t frame, uintptr_t function,
                  bool is_innermost) const {
    const uintptr_t begin = reader_.Read(function + layout_.instructions);
    const AddressRange code = {
        begin, begin + uintptr_t{layout_.instruction_size} *
                           reader_.Read<uint32_t>(function +
                                                  layout_.instruction_count)};
    uintptr_t instruction = is_innermost ? stack_.FindRegisterIn(code) : 0;
    if (instruction == 0 ||
        (instruction - begin) % layout_.instruction_size != 0)
      instruction = reader_.Read(frame + layout_.frame_instruction);
    return reader_.Read<uint32_t>(code.Contains(instruction)
                                      ? instruction + layout_.instruction_line
                                      : function + layout_.function_first_line);
  }

  void WriteName(uintptr_t function, uintptr_t name, uint32_t line,
                 GuestFrameWriter& out) const {
    out.StartFrame(line);
    const uintptr_t owner =
        name != 0 ? reader_.Read(function + layout_.function_class) : 0;
    const size_t start = out.size();
    if (owner != 0) {
      out.AddUtf8(reader_, reader_.Read(owner + layout_.class_name) +
                               layout_.string_text);
      out.AddUtf8("::");
    }
    name != 0 ? out.AddUtf8(reader_, name + layout_.string_text)
              : out.AddUtf8("{main}");
    // Before 8.4 all closures have one name. From then on it has the file's
    // whole path.
    if (const size_t at = out.WrittenSince(start).find("{closure");
        at != std::string_view::npos) {
      out.Rewind(start + at);
      out.AddUtf8("{closure:");
      out.AddNumber(
          reader_.Read<uint32_t>(function + layout_.function_first_line));
      out.AddUtf8("}");
    }
    out.EndText();
  }

  const PhpLayout& layout_;
  const GuestReader reader_;
  uintptr_t frame_;
  const NativeStack& stack_;
  uintptr_t last_file_ = 0;
  bool is_first_ = true;
  bool lacks_callers_ = false;
};

class Php final : public Guest {
 public:
  Php(GuestSymbols& symbols, GuestMemory& /*memory*/)
      : globals_(symbols.Find("executor_globals")),
        modules_(symbols.Find("module_registry")),
        code_(symbols.CodeAround(symbols.Find("execute_ex"))),
        interpreter_(symbols.FindFunction("execute_ex")) {
    NoteProblem(!kIsLp64        ? "it is not a 64-bit build for Unix"
                : globals_ == 0 ? "it is a thread-safe build"
                                : "",
                kAdvice);
  }

  void ReadFrames(GuestMemory& memory, const NativeStack& stack,
                  GuestFrameWriter& out) noexcept override {
    if (!stack.PassesThrough(code_)) return;
    if (!problem().empty()) return out.Explain(kPhp.name, problem());
    const GuestReader reader(memory, Access::kHeld);
    const PhpLayout* layout = layout_.load(std::memory_order_relaxed);
    if (layout == nullptr) layout = FindLayout(reader.With(Access::kAny), out);
    if (layout == nullptr) return;
    HideGeneratedFrames(stack, code_, out);
    // A fiber has a native stack of its own, but its chain goes on into the
    // code that resumed it.
    const bool is_in_fiber = layout->active_fiber != 0 &&
                             reader.Read(globals_ + layout->active_fiber) != 0;
    WriteRuns(FrameChain(*layout, reader,
                         reader.Read(globals_ + layout->current_frame), stack),
              stack,
              {interpreter_, 0, stack.frames.size(),
               stack.is_whole && !is_in_fiber, code_},
              out);
  }
  bool HasFramesElsewhere(const NativeStack& stack) noexcept override {
    return stack.PassesThrough(interpreter_) ||
           (!stack.frames.empty() && stack.IsGeneratedFor(code_, 0));
  }

 private:
  // No symbol gives the version, but each module has it. The first is
  // registered as the engine starts.
  const PhpLayout* FindLayout(GuestReader reader, GuestFrameWriter& out) {
    const PhpLayout& any = kPhpLayouts[0];
    const uintptr_t module =
        reader.Read(reader.Read(modules_ + any.table_entries));
    const auto api = reader.Read<uint32_t>(module + any.module_api);
    const PhpLayout* layout =
        std::ranges::find(kPhpLayouts, api, &PhpLayout::api);
    if (layout != std::end(kPhpLayouts) &&
        reader.Read<uint8_t>(module + any.module_is_debug) == 0) {
      layout_.store(layout, std::memory_order_relaxed);
      return layout;
    }
    // The number is a date, unless the table is still empty.
    if (api / 1'000'000 != 20) return nullptr;
    char room[200];
    GuestFrameWriter problem(room);
    problem.AddUtf8("only native frames are shown, since this is PHP ");
    problem.AddUtf8(reader, reader.Read(module + any.module_version), 16);
    problem.AddUtf8(". ");
    problem.AddUtf8(kAdvice);
    out.Explain(kPhp.name, problem.WrittenSince(0));
    return nullptr;
  }

  const uintptr_t globals_;
  const uintptr_t modules_;
  const AddressRange code_;
  const AddressRange interpreter_;
  std::atomic<const PhpLayout*> layout_{nullptr};
};

bool IsOfLibrary(std::string_view /*function*/, std::string_view file) {
  return file == kBuiltIn;
}

}  // namespace

constinit const GuestRuntime kPhp = {
    .name = "PHP",
    .language =
        {"PHP", "[php]", 265, /*names_file=*/true, IsOfLibrary,
         "PHP's values of under 2 MiB count only as whole chunks, for the "
         "function that needed a new one. USE_ZEND_ALLOC=0 shows each.",
         "zend_gc_collect_cycles",
         "compile_file|compile_string|zend_jit_compile", "php|libphp"},
    .symbol = "execute_ex",
    .open = OpenGuest<Php>};

}  // namespace tickwalk::internal

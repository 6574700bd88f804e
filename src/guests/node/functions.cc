#include "guests/node/functions.h"

#include "guests/node/lines.h"

namespace tickwalk::internal {

// Once a function is compiled its name moves to its ScopeInfo. There, after the
// variables, come the name, an index, and the name that V8 has inferred for an
// anonymous function. The position follows those, or else precedes the
// variables.
FunctionWriter::Header FunctionWriter::ReadHeader(V8Object shared) const {
  constexpr uintptr_t kVariablesCount = 2;
  constexpr uintptr_t kEarlyPosition = 3;
  constexpr uintptr_t kMaxListedNames = 74;  // More get a hash table.
  const V8Layout& layout = heap_.layout();
  const V8Object scope = heap_.Field(shared, layout.shared_name);
  if (scope.type != layout.type.scope_info) return {scope};
  const auto slot = [&](uintptr_t index) {
    return heap_.Word(scope, (1 + index) * kWordSize);
  };
  const auto count =
      static_cast<uint32_t>(V8Heap::ToInteger(slot(kVariablesCount)));
  const uintptr_t at = layout.scope_first_variable + count +
                       (count <= kMaxListedNames ? count : 1);
  const V8Object name = heap_.Load(slot(at));
  // A script's own code has no inferred name, and a module's has no name slots.
  const V8Object inferred = heap_.Load(slot(at + 2));
  const uintptr_t start = layout.scope_first_variable > kEarlyPosition
                              ? slot(kEarlyPosition)
                          : inferred ? slot(at + 3)
                                     : 0;
  return {heap_.LengthOf(name) != 0 ? name : inferred,
          V8Heap::IsInteger(start)
              ? static_cast<uint32_t>(V8Heap::ToInteger(start))
              : 0};
}

V8Object FunctionWriter::ScriptOf(V8Object shared) const {
  constexpr uintptr_t kDebugInfoScript = 24;
  const V8Layout& layout = heap_.layout();
  V8Object script = heap_.Field(shared, layout.shared_script);
  if (script.type == layout.type.debug_info)
    script = heap_.Field(script, kDebugInfoScript);
  return script.type == layout.type.script ? script : V8Object();
}

uint64_t FunctionWriter::IdentityOf(V8Object shared) const noexcept {
  const Header header = ReadHeader(shared);
  return MixHash(
      heap_.IdentityOf(heap_.Word(ScriptOf(shared), V8Layout::kScriptId)),
      uint64_t{header.start} + 1);
}

bool FunctionWriter::Write(V8Object shared,
                           std::optional<uint32_t> position) noexcept {
  if (shared.type != heap_.layout().type.shared || out_.is_full()) return false;
  const Header header = ReadHeader(shared);
  const V8Object script = ScriptOf(shared);
  const bool is_anonymous = heap_.LengthOf(header.name) == 0;
  const uint32_t first_line =
      is_anonymous ? FindLine(heap_, script, header.start, out_.scratch()) : 0;
  out_.StartFrame(
      FindLine(heap_, script, position.value_or(header.start), out_.scratch()));
  if (!is_anonymous) {
    heap_.WriteString(header.name, out_);
  } else {
    out_.AddUtf8("<anonymous");
    if (first_line != 0) {
      out_.AddUtf8(":");
      out_.AddNumber(first_line);
    }
    out_.AddUtf8(">");
  }
  out_.EndText();
  if (!script) {
    out_.AddUtf8("built-in");
  } else if (script.address != last_script_) {
    const V8Object file = heap_.Field(script, V8Layout::kScriptName);
    heap_.LengthOf(file) != 0 ? heap_.WriteString(file, out_)
                              : out_.AddUtf8("eval");
  }
  out_.EndText();
  last_script_ = script.address;
  return true;
}

}  // namespace tickwalk::internal

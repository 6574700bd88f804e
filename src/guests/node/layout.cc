#include "guests/node/layout.h"

#include <algorithm>
#include <initializer_list>
#include <optional>

namespace tickwalk::internal {
namespace {

// Those of Node 18, 20, 22, 24 and 26.
constexpr int32_t kKnownVersions[] = {102, 113, 124, 136, 146};

// The numbers that V8 exports for debuggers.
class DebugConstants {
 public:
  DebugConstants(GuestSymbols& symbols, GuestMemory& memory)
      : symbols_(symbols), reader_(memory, GuestReader::Access::kHeld) {}

  // A constant's name holds its type, which changes. The first found counts.
  uintptr_t Get(std::initializer_list<const char*> names,
                std::optional<uintptr_t> otherwise = std::nullopt) {
    for (const char* name : names) {
      const std::string symbol = std::string("v8dbg_") + name;
      if (const uintptr_t address = symbols_.Find(symbol.c_str()))
        return reader_.Read<uint32_t>(address);
    }
    if (!otherwise && missing_.empty()) missing_ = *names.begin();
    return otherwise.value_or(0);
  }
  // For one that tickwalk has built in, since not every version exports it.
  void Check(const char* name, uintptr_t expected) {
    if (static_cast<uint32_t>(Get({name}, expected)) !=
        static_cast<uint32_t>(expected))
      changed_ = name;
  }
  const std::string& changed() const { return changed_; }
  const std::string& missing() const { return missing_; }

 private:
  GuestSymbols& symbols_;
  const GuestReader reader_;
  std::string missing_;
  std::string changed_;
};

void ReadTypes(DebugConstants& v8, V8Layout& out) {
  const uintptr_t byte_array = v8.Get({"type_ByteArray__BYTE_ARRAY_TYPE"});
  out.type = {
      v8.Get({"type_JSFunction__JS_FUNCTION_TYPE"}),
      v8.Get({"type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"}),
      v8.Get({"type_ScopeInfo__SCOPE_INFO_TYPE"}),
      v8.Get({"type_Script__SCRIPT_TYPE"}),
      v8.Get({"type_DebugInfo__DEBUG_INFO_TYPE"}),
      v8.Get({"type_BytecodeArray__BYTECODE_ARRAY_TYPE"}),
      v8.Get({"type_Code__CODE_TYPE"}),
      byte_array,
      v8.Get({"type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE"}, byte_array)};
  out.regexp_marker = 2 * v8.Get({"frametype_IrregexpFrame"}, 0);
}

void ReadOffsets(DebugConstants& v8, V8Layout& out) {
  out.function_shared =
      v8.Get({"class_JSFunction__shared__SharedFunctionInfo"});
  out.shared_name = v8.Get(
      {"class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_",
       "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_",
       "class_SharedFunctionInfo__name_or_scope_info__Object"});
  out.shared_script =
      v8.Get({"class_SharedFunctionInfo__script__Tagged_HeapObject_",
              "class_SharedFunctionInfo__script_or_debug_info__HeapObject"});
  out.scope_first_variable = v8.Get({"scopeinfo_idx_first_vars"});
  out.bytecode_header_size = v8.Get({"class_BytecodeArray__data__uintptr_t"});
  out.instructions_header_size =
      v8.Get({"class_InstructionStream__instruction_start__uintptr_t",
              "class_Code__instruction_start__uintptr_t"});

  // The rest is exported by only some versions, or by none.
  const bool has_trusted_space = out.version >= 124;
  out.bytecode_positions = has_trusted_space ? 24 : 32;
  out.code_deopt_data = has_trusted_space ? 8 : 16;
  out.code_positions = has_trusted_space ? 16 : 24;
  out.deopt_literals = v8.Get({"DeoptimizationDataLiteralArrayIndex"}, 2);
  out.deopt_id = v8.Get({"DeoptimizationDataOptimizationIdIndex"}, 5);
  out.deopt_shared = v8.Get({"DeoptimizationDataWrappedSharedFunctionInfoIndex",
                             "DeoptimizationDataSharedFunctionInfoIndex"},
                            6);
  out.deopt_inlining = v8.Get({"DeoptimizationDataInliningPositionsIndex"}, 7);
}

void CheckConstants(DebugConstants& v8) {
  v8.Check("off_fp_context", 0 - V8Layout::kContextOrMarker);
  v8.Check("off_fp_function", 0 - V8Layout::kFunction);
  v8.Check("off_fp_bytecode_array", 0 - V8Layout::kBytecode);
  v8.Check("off_fp_bytecode_offset", 0 - V8Layout::kBytecodeOffset);
  v8.Check("class_Map__instance_type__uint16_t", V8Layout::kMapType);
  v8.Check("class_FixedArrayBase__length__SMI", V8Layout::kArrayLength);
  v8.Check("class_FixedArray__data__uintptr_t", V8Layout::kArrayData);
  v8.Check("class_SharedFunctionInfo__function_data__Object",
           V8Layout::kSharedData);
  v8.Check("class_Script__source__Object", V8Layout::kScriptSource);
  v8.Check("class_Script__name__Object", V8Layout::kScriptName);
  v8.Check("class_Script__line_offset__SMI", V8Layout::kScriptLineOffset);
  v8.Check("class_Script__id__SMI", V8Layout::kScriptId);
}

}  // namespace

std::string FindV8Layout(GuestSymbols& symbols, GuestMemory& memory,
                         V8Layout* layout) {
  const GuestReader reader(memory, GuestReader::Access::kHeld);
  const auto major =
      reader.Read<uint16_t>(symbols.Find("_ZN2v88internal7Version6major_E"));
  const auto minor =
      reader.Read<uint16_t>(symbols.Find("_ZN2v88internal7Version6minor_E"));
  layout->version = 10 * major + minor;
  if (std::ranges::count(kKnownVersions, layout->version) == 0)
    return "this is V8 " + std::to_string(major) + '.' + std::to_string(minor);
  DebugConstants v8(symbols, memory);
  if (v8.Get({"SmiShiftSize"}) != 31) return "this V8 compresses its pointers";
  ReadTypes(v8, *layout);
  ReadOffsets(v8, *layout);
  CheckConstants(v8);
  if (!v8.changed().empty()) return "this V8 has another " + v8.changed();
  return v8.missing().empty() ? "" : "this V8 does not export " + v8.missing();
}

}  // namespace tickwalk::internal

#include "runtime/code_info.h"

#include <algorithm>
#include <string>
#include <utility>

#include "dwarf/cfi_program.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kMaxCodeSize = size_t{256} << 20;

MemoryView EhFrameOf(const CodeDescription& code) {
  const uintptr_t begin = ToAddress(code.eh_frame.data());
  return {{begin, begin + code.eh_frame.size()}, code.eh_frame.data()};
}

// Each of these returns what is wrong, or null.

const char* CheckSource(const CodeDescription& code) {
  const auto is_earlier = [](int index, size_t limit) {
    return index == -1 || static_cast<size_t>(index) < limit;
  };
  for (size_t i = 0; i < code.inlined.size(); ++i) {
    if (!is_earlier(code.inlined[i].caller, i))
      return "an inlined function's caller is not an earlier one";
  }
  uint32_t offset = 0;
  for (const SourcePosition& position : code.positions) {
    if (position.offset < offset || position.offset > code.size)
      return "source positions must rise, within the code";
    if (!is_earlier(position.inlined, code.inlined.size()))
      return "a source position names no inlined function";
    offset = position.offset;
  }
  return nullptr;
}

const char* ReadUnwindData(CodeInfo& info) {
  if (info.description.eh_frame.empty()) return nullptr;
  MemoryView memory = EhFrameOf(info.description);
  if (!ReadAllFdes(memory, &info.functions) || info.functions.empty())
    return "its unwind data is malformed: a record cannot be read";
  std::sort(
      info.functions.begin(), info.functions.end(),
      [](const Fde& a, const Fde& b) { return a.code.begin < b.code.begin; });
  const uintptr_t lowest = info.functions.front().code.begin;
  for (Fde& fde : info.functions) {
    fde.code = {fde.code.begin - lowest, fde.code.end - lowest};
    if (fde.code.empty() || fde.code.end > info.description.size)
      return "its unwind data is malformed: it covers more than the code";
    UnwindRow row;
    if (!RunCfiProgram(memory, fde, fde.code.end - 1, &row))
      return "its unwind data is malformed: an instruction is invalid";
  }
  return nullptr;
}

}  // namespace

Status CodeInfo::Create(CodeDescription description,
                        std::shared_ptr<const CodeInfo>* info) {
  auto created =
      std::make_shared<CodeInfo>(CodeInfo{std::move(description), {}});
  const CodeDescription& code = created->description;
  const char* fault = code.size == 0 || code.size > kMaxCodeSize
                          ? "its size must be 1 byte to 256 MiB"
                      : code.name.empty() ? "it has no name"
                                          : CheckSource(code);
  if (fault == nullptr) fault = ReadUnwindData(*created);
  if (fault != nullptr)
    return {StatusCode::kInvalidArgument, "code '" + code.name + "': " + fault};
  *info = std::move(created);
  return {};
}

bool CodeInfo::FindRow(uintptr_t offset, UnwindRow* row) const noexcept {
  const auto after = std::partition_point(
      functions.begin(), functions.end(),
      [offset](const Fde& fde) { return fde.code.begin <= offset; });
  MemoryView memory = EhFrameOf(description);
  return after != functions.begin() && after[-1].code.Contains(offset) &&
         RunCfiProgram(memory, after[-1], offset, row);
}

}  // namespace tickwalk::internal

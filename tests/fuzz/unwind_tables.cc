#include <algorithm>
#include <vector>

#include "arch/arm/cpu.h"
#include "dwarf/cfi_program.h"
#include "dwarf/plain_record.h"
#include "fuzz.h"
#include "unwind/dwarf_expression.h"

namespace tickwalk::internal {
namespace {

// Where the short cut answers, the full reader agrees.
void CompareReaders(MemoryView& frames, uintptr_t record) {
  Fde fde;
  const bool is_read = ReadFde(frames, record, &fde);
  for (const uintptr_t offset : {0U, 1U, 11U, 40U, 5000U}) {
    const uintptr_t pc = (is_read ? fde.code.begin : record) + offset;
    UnwindRow row;
    const bool has_row = is_read && fde.code.Contains(pc) &&
                         RunCfiProgram(frames, fde, pc, &row);
    UnwindRule rule;
    AddressRange holds_for;
    if (!ReadPlainRule(frames.range(), record, pc, &rule, &holds_for)) continue;
    Check(has_row && holds_for.Contains(pc));
    if (row.cfa_register == UnwindRow::kCfaExpression) continue;
    Check(rule == ToRule(row));
    for (const uintptr_t other : {holds_for.begin, holds_for.end - 1})
      Check(RunCfiProgram(frames, fde, other, &row) && rule == ToRule(row));
  }
}

}  // namespace

void Fuzz(std::string_view bytes) {
  const uintptr_t begin = ToAddress(bytes.data());
  const AddressRange range = {begin, begin + bytes.size()};
  MemoryView memory(range, bytes.data());
  for (const FdeIndex::Entry& entry : BuildFdeIndex(memory, range))
    CompareReaders(memory, Displace(begin, entry.fde));
  CompareReaders(memory, begin + 24);

  const FdeIndex index = ReadFdeIndex(memory, begin);
  Check(SearchFdeIndex(memory, index, begin + 100) ==
            SearchFdeIndex(index, begin + 100) ||
        index.entries.size() > sizeof(FdeIndex::Entry));  // It may be unsorted.

  RegisterFile registers;
  registers.Set(Cpu::kSp, 0x1000);
  StackReader stack(nullptr);
  EvaluateExpression(memory, begin, 16, registers, stack);

  const OwnTable table = {
      memory, memory, {begin, std::min(begin + 24, range.end)}, begin};
  for (const bool interrupted : {false, true}) {
    x64::Cpu::ReadOwnTable(table, begin + 64, interrupted);
    arm::Cpu::ReadOwnTable(table, begin + 64, interrupted);
  }
}

}  // namespace tickwalk::internal

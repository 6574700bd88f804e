// Every row of real libraries' unwind tables, beside libdw's reading of it.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>

#include "dwarf/plain_record.h"
#include "tickwalk/registration.h"
#include "unwind/address_space.h"
#include "unwind/dwarf_expression.h"

namespace tickwalk::internal {
namespace {

using Kind = UnwindRow::Recipe::Kind;

bool SameCfa(const UnwindRow& row, Dwarf_Frame* frame) {
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0) return false;
  if (ops[0].atom != DW_OP_bregx)
    return row.cfa_register == UnwindRow::kCfaExpression;
  return row.cfa_register == ops[0].number &&
         row.cfa_offset == static_cast<int64_t>(ops[0].number2);
}

bool SameRecipe(const UnwindRow& row, Dwarf_Frame* frame, unsigned number) {
  Dwarf_Op storage[3];
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, static_cast<int>(number), storage, &ops,
                           &count) != 0)
    return false;
  const auto [kind, value] = row.registers[number];
  // Where a table is silent libdw fills in the ABI: sp is the cfa, and
  // registers that a call may change are undefined.
  if (count == 0) {
    const bool is_undefined = ops != nullptr;
    return kind == Kind::kUndefined
               ? is_undefined
               : kind == Kind::kSame &&
                     !(is_undefined && number == row.return_register);
  }
  const bool is_value = ops[count - 1].atom == DW_OP_stack_value;
  if (ops != storage)
    return kind == (is_value ? Kind::kIsExpression : Kind::kAtExpression);
  if (ops[0].atom == DW_OP_regx)
    return kind == Kind::kInRegister &&
           static_cast<Dwarf_Word>(value) == ops[0].number;
  const int64_t offset = count > 1 && ops[1].atom == DW_OP_plus_uconst
                             ? static_cast<int64_t>(ops[1].number)
                             : 0;
  if (number == Cpu::kSp && kind == Kind::kSame) return is_value && offset == 0;
  return kind == (is_value ? Kind::kIsOffset : Kind::kAtOffset) &&
         value == offset;
}

// The short cut also reads the PLT's expression, which the walker else
// evaluates.
bool SamePlainRule(const IndexedModule& module, const UnwindRow& row,
                   uintptr_t pc, UnwindRule rule) {
  if (row.cfa_register != UnwindRow::kCfaExpression) return rule == ToRule(row);
  RegisterFile registers;
  registers.Set(Cpu::kSp, 0);
  registers.Set(row.return_register, pc);
  StackReader stack(nullptr);
  MemoryView table = module.View(row.origin);
  return EvaluateExpression(table, Displace(row.origin, row.cfa_offset),
                            std::nullopt, registers, stack) == rule.cfa_offset;
}

struct Tally {
  size_t rows = 0;
  size_t plain = 0;
};

void CompareRecord(const IndexedModule& module, uintptr_t record,
                   uintptr_t bias, Dwarf_CFI* peer, Tally& tally) {
  MemoryView frames = module.View(record);
  Fde fde;
  ASSERT_TRUE(ReadFde(frames, record, &fde));
  for (uintptr_t pc = fde.code.begin, end = 0; pc < fde.code.end; pc = end) {
    SCOPED_TRACE(pc - bias);
    UnwindRow row;
    ASSERT_TRUE(module.FindRow(pc, &row));
    end = row.cfa_register == UnwindRow::kCfaExpression ? pc + 1 : row.code.end;
    ++tally.rows;
    UnwindRule rule;
    if (AddressRange holds_for;
        ReadPlainRule(frames.range(), record, pc, &rule, &holds_for)) {
      ++tally.plain;
      ASSERT_TRUE(SamePlainRule(module, row, pc, rule));
      ASSERT_TRUE(holds_for.Contains(pc) &&
                  row.code.Contains(holds_for.begin, holds_for.size()));
    }
    Dwarf_Frame* frame = nullptr;
    ASSERT_EQ(dwarf_cfi_addrframe(peer, pc - bias, &frame), 0);
    const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame,
                                                                   std::free);
    Dwarf_Addr peers_end = 0;
    bool is_signal_frame = false;
    ASSERT_EQ(dwarf_frame_info(frame, nullptr, &peers_end, &is_signal_frame),
              row.return_register);
    ASSERT_EQ(is_signal_frame, row.is_signal_frame);
    ASSERT_TRUE(SameCfa(row, frame));
    for (unsigned number = 0; number < Cpu::kRegisterCount; ++number)
      ASSERT_TRUE(SameRecipe(row, frame, number)) << "register " << number;
    if (peers_end + bias > pc) end = std::min(end, peers_end + bias);
  }
}

struct Library {
  const char* name;
  const char* file;
  const char* function;
};
class SystemTable : public testing::TestWithParam<Library> {};
INSTANTIATE_TEST_SUITE_P(
    Libdw, SystemTable,
    testing::Values(Library{"Libc", "libc.so.6", "qsort"},
                    Library{"Libstdcxx", "libstdc++.so.6", "__cxa_throw"},
                    Library{"Libcrypto", "libcrypto.so", "SHA256"},
                    Library{"Llvm", LIBLLVM, "LLVMContextCreate"}),
    [](const auto& library) { return std::string(library.param.name); });

TEST_P(SystemTable, IsReadAlikeAtEveryRow) {
  void* library = dlopen(GetParam().file, RTLD_LAZY);
  ASSERT_NE(library, nullptr) << dlerror();
  RefreshModules();
  link_map* loaded = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &loaded);
  IndexedModule storage;
  const IndexedModule* found = AddressSpace::Own().FindModule(
      ToAddress(dlsym(library, GetParam().function)), &storage);
  ASSERT_NE(found, nullptr);
  IndexedModule module = *found;
  module.permanent = true;

  elf_version(EV_CURRENT);
  const int file = open(loaded->l_name, O_RDONLY);
  Elf* elf = elf_begin(file, ELF_C_READ_MMAP, nullptr);
  Dwarf_CFI* peer = dwarf_getcfi_elf(elf);
  ASSERT_NE(peer, nullptr);
  Tally tally;
  const FdeIndex& index = module.fde_index;
  for (const FdeIndex::Entry& entry :
       std::span(ToPointer<const FdeIndex::Entry>(index.entries.begin),
                 ToPointer<const FdeIndex::Entry>(index.entries.end))) {
    ASSERT_NO_FATAL_FAILURE(CompareRecord(
        module, Displace(index.base, entry.fde), loaded->l_addr, peer, tally));
  }
  dwarf_cfi_end(peer);
  elf_end(elf);
  close(file);
  std::cout << tally.rows << " rows, " << tally.plain << " of them plain\n";
  EXPECT_GT(tally.plain, std::max<size_t>(tally.rows / 4, 10'000));
}

}  // namespace
}  // namespace tickwalk::internal

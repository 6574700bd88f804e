#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "dwarf/cfi_program.h"
#include "unwind/address_space.h"
#include "unwind/dwarf_expression.h"
#include "unwind/rule_cache.h"

namespace tickwalk::internal {
namespace {

using Bytes = std::vector<uint8_t>;
using Kind = UnwindRule::Kind;
constexpr uintptr_t kTableBase = 0x10000;

std::optional<UnwindRule> TableRuleAt(const Bytes& program, uintptr_t offset) {
  Bytes bytes = {0x0c, Cpu::kSp, 8, 0x80 | 16,
                 1};  // cfa = sp + 8; ra at cfa - 8
  const uintptr_t middle = kTableBase + bytes.size();
  bytes.insert(bytes.end(), program.begin(), program.end());
  MemoryView memory({kTableBase, kTableBase + bytes.size()}, bytes.data());
  const Fde fde = {{0x1000, 0x2000},
                   {kTableBase, middle},
                   {middle, memory.range().end},
                   1,
                   -8,
                   16};
  UnwindRow row;
  return RunCfiProgram(memory, fde, 0x1000 + offset, &row)
             ? std::optional(ToRule(row))
             : std::nullopt;
}

std::optional<uintptr_t> Evaluate(Bytes code) {
  code.insert(code.begin(), static_cast<uint8_t>(code.size()));
  MemoryView memory({kTableBase, kTableBase + code.size()}, code.data());
  RegisterFile registers;
  registers.Set(3, 100);
  StackReader stack(nullptr);
  return EvaluateExpression(memory, kTableBase, std::nullopt, registers, stack);
}

TEST(IndexedModule, NeverShowsItsDataAsCode) {
  const uint8_t bytes[48] = {};
  const uintptr_t start = ToAddress(bytes);
  IndexedModule module;
  module.permanent = true;
  module.AddReadable({start, start + 48});
  module.code = {start + 16, start + 32};
  MemoryView code = module.CodeView(start + 20);
  EXPECT_FALSE(code.Read<uint8_t>(start + 15));
  EXPECT_TRUE(code.Read<uint8_t>(start + 31));
  EXPECT_FALSE(code.Read<uint8_t>(start + 32));
}

TEST(CfiProgram, RestoresNestedRememberedStates) {
  // At offsets 1 to 5: 16; remember, 24; remember, 32; restore; restore.
  const Bytes program = {0x41, 0x0e, 16, 0x41, 0x0a, 0x0e, 24,  0x41,
                         0x0a, 0x0e, 32, 0x41, 0x0b, 0x41, 0x0b};
  uintptr_t offset = 0;
  for (const uint32_t expected : {8U, 16U, 24U, 32U, 24U, 16U, 16U}) {
    EXPECT_EQ(
        TableRuleAt(program, offset++),
        (UnwindRule{
            .kind = Kind::kFromSp, .cfa_offset = expected, .return_slot = 8}));
  }
}

TEST(CfiProgram, TellsTheOutermostFrameAndRowsWithNoShortForm) {
  EXPECT_EQ(TableRuleAt({0x07, 16}, 0), UnwindRule{.kind = Kind::kOutermost});
  EXPECT_EQ(TableRuleAt({0x0d, 3}, 0), UnwindRule{.kind = Kind::kNeedsRow});
}

TEST(CfiProgram, RejectsMalformedPrograms) {
  EXPECT_EQ(TableRuleAt({0x0b}, 0), std::nullopt);
  EXPECT_EQ(TableRuleAt({0x0e}, 0), std::nullopt);
  EXPECT_EQ(TableRuleAt({0x3f, 0}, 0), std::nullopt);
  EXPECT_EQ(TableRuleAt({0x0f, 100, 0}, 0), std::nullopt);
}

TEST(DwarfExpression, ComputesWithRegistersAndBranches) {
  EXPECT_EQ(Evaluate({0x73, 0x7c, 0x33, 0x1e}), (100U - 4) * 3);
  EXPECT_EQ(Evaluate({0x31, 0x32, 0x33, 0x17, 0x1c, 0x1c}),
            3U - (1U - 2U));  // rot
  EXPECT_EQ(Evaluate({0x37, 0x31, 0x28, 1, 0, 0x1f}),
            7U);  // The branch skips neg.
}

TEST(DwarfExpression, FailsCleanly) {
  EXPECT_EQ(Evaluate({0x31, 0x30, 0x1b}), std::nullopt);  // 1 / 0
  EXPECT_EQ(Evaluate({0x2f, 0xfd, 0xff}), std::nullopt);  // An endless loop.
  EXPECT_EQ(Evaluate({0x22}), std::nullopt);              // An empty stack.
  EXPECT_EQ(Evaluate({0x74, 0}), std::nullopt);     // An unknown register.
  EXPECT_EQ(Evaluate({0x38, 0x06}), std::nullopt);  // A wild load.
}

TEST(UnwindTables, TakeAnyBytes) {
  std::mt19937 random(1);
  size_t accepted = 0;
  for (int i = 0; i < 100'000; ++i) {
    Bytes bytes(random() % 24);
    for (uint8_t& byte : bytes)
      byte = static_cast<uint8_t>(random() % (i % 2 == 0 ? 0x50 : 0x100));
    accepted += TableRuleAt(bytes, random() % 64).has_value() ? 1U : 0U;
    accepted += Evaluate(bytes).has_value() ? 1U : 0U;
    MemoryView frames({kTableBase, kTableBase + bytes.size()}, bytes.data());
    accepted += BuildFdeIndex(frames, frames.range()).size();
  }
  EXPECT_GT(accepted, 1000U);
}

TEST(UnwindTables, FindTheSameRecordWithAnyHint) {
  std::mt19937 random(1);
  for (const size_t count : {1U, 7U, 64U, 65U, 5000U}) {
    std::vector<FdeIndex::Entry> entries(count);
    int32_t start = 10;
    for (FdeIndex::Entry& entry : entries) {
      start += static_cast<int32_t>(1 + random() % 50);
      entry = {start, start + 1};
    }
    const FdeIndex index = {
        kTableBase,
        {ToAddress(entries.data()), ToAddress(entries.data() + count)}};
    for (int i = 0; i < 5000; ++i) {
      const auto offset =
          static_cast<int32_t>(random() % static_cast<uint32_t>(start + 20));
      const auto after = std::ranges::upper_bound(entries, offset, {},
                                                  &FdeIndex::Entry::function);
      const uintptr_t expected =
          after != entries.begin() ? Displace(kTableBase, after[-1].fde) : 0;
      std::atomic<uint16_t> hint(
          static_cast<uint16_t>(random() % (count / 4 + 2)));
      // The second search has the hint that the first has left.
      for (int search = 0; search < 2; ++search)
        ASSERT_EQ(SearchFdeIndex(index, Displace(kTableBase, offset), hint),
                  expected);
    }
  }
}

TEST(RuleCache, KeepsRulesApartByAddressAndSalt) {
  const auto cache = std::make_unique<RuleCache>();
  const UnwindRule rule = {.kind = Kind::kFromSp,
                           .cfa_offset = 4096,
                           .return_slot = 8,
                           .fp_slot = 48};
  cache->Insert(0x1234, 7, PackedRule::Pack(rule));
  EXPECT_EQ(cache->Find(0x1234, 7).Unpack(), rule);
  EXPECT_FALSE(cache->Find(0x1234, 8));
  EXPECT_FALSE(cache->Find(0x1235, 7));
  EXPECT_FALSE(cache->Find(0, 0));
  EXPECT_FALSE(PackedRule::Pack({.kind = Kind::kFromSp, .fp_slot = 1 << 20}));
}

}  // namespace
}  // namespace tickwalk::internal

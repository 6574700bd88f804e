#include <gtest/gtest.h>

#include <sstream>

#include "arch/rule_text.h"
#include "arch/x64/cpu.h"
#include "arch/x86/decoder.h"
#include "support/helpers.h"

namespace tickwalk::internal {
namespace {

constexpr uintptr_t kX86Code = 0x10000;

std::string RuleAt(const std::vector<uint8_t>& bytes, uintptr_t offset,
                   bool after_call = false) {
  MemoryView code({kX86Code, kX86Code + bytes.size()}, bytes.data());
  return Text(
      ScanToReturn(x64::Cpu::Step, code, kX86Code + offset, after_call));
}

TEST(X64Scan, FindsAnEarlierStubAmongManyExitsOfATrace) {
  // pop rax; ret. Then the trace: a branch to that, and eight to traps.
  std::vector<uint8_t> bytes = {0x58, 0xc3, 0x70, 0xfc};
  for (int i = 0; i < 8; ++i) bytes.insert(bytes.end(), {0x70, 16});
  for (int i = 0; i < 9; ++i) bytes.insert(bytes.end(), {0x0f, 0x0b});
  MemoryView code({kX86Code, kX86Code + bytes.size()}, bytes.data());
  EXPECT_EQ(Text(ScanToReturn(x64::Cpu::Step, code, kX86Code + 2, false,
                              ReturnLies::kEarlier)),
            "sp+16 ra-8");
}

TEST(X64Scan, FindsTheNoFrameRegionsInBothEncodings) {
  for (const auto& [opcode, operands] :
       {std::pair<uint8_t, uint8_t>{0x89, 0xe5}, {0x8b, 0xec}}) {
    // endbr64; push rbp; mov rbp, rsp; sub rsp, 32; leave; ret
    const std::vector<uint8_t> code = {0xf3, 0x0f,   0x1e,     0xfa, 0x55,
                                       0x48, opcode, operands, 0x48, 0x83,
                                       0xec, 32,     0xc9,     0xc3};
    EXPECT_EQ(RuleAt(code, 0), "sp+8 ra-8");
    EXPECT_EQ(RuleAt(code, 4), "sp+8 ra-8");
    EXPECT_EQ(RuleAt(code, 5), "sp+16 ra-8 fp-16");
    EXPECT_EQ(RuleAt(code, 8), "fp+16 ra-8 fp-16");
    EXPECT_EQ(RuleAt(code, 13), "sp+8 ra-8");
  }
}

TEST(X64Scan, DoesNotRunOnAfterACallThatNeverReturns) {
  // push rbp; mov rbp, rsp; pop rbp; ret
  EXPECT_EQ(RuleAt({0x55, 0x48, 0x89, 0xe5, 0x5d, 0xc3}, 0, true), "none");
  // jz done; call abort; nop; ret (another function's); done: pop rbx; ret
  EXPECT_EQ(RuleAt({0x74, 7, 0xe8, 1, 1, 0, 0, 0x90, 0xc3, 0x5b, 0xc3}, 0),
            "sp+16 ra-8");
}

TEST(X64Scan, DoubtsAnIndirectJumpAndEndsInALoop) {
  EXPECT_EQ(RuleAt({0x5b, 0xff, 0xe0}, 0), "sp+16 ra-8?");
  EXPECT_EQ(RuleAt({0xeb, 0xfe}, 0), "none");
}

TEST(X86Decoder, GivesObjdumpsLengthForEveryInstructionOfLibc) {
  std::istringstream listing(
      test::OutputOf("objdump -d -j .text --insn-width=15 " LIBC_PATH));
  size_t checked = 0;
  for (std::string line; std::getline(listing, line);) {
    const size_t begin = line.find(":\t");
    const size_t end = line.find('\t', begin + 2);
    if (begin == std::string::npos || end == std::string::npos) continue;
    std::istringstream hex(line.substr(begin + 2, end - begin - 2));
    std::vector<uint8_t> bytes;
    for (unsigned byte = 0; hex >> std::hex >> byte;)
      bytes.push_back(static_cast<uint8_t>(byte));
    if (bytes[0] == 0x9b) continue;  // objdump joins fwait to the next one.
    MemoryView code({kX86Code, kX86Code + bytes.size()}, bytes.data());
    const std::optional<x86::Instruction> instruction =
        x86::Decode(code, kX86Code, true);
    ASSERT_TRUE(instruction && instruction->next == kX86Code + bytes.size())
        << line;
    ++checked;
  }
  EXPECT_GT(checked, 100'000U);
}

}  // namespace
}  // namespace tickwalk::internal

// Every CPU's decoding, on this machine. LLVM's assembler makes the bytes.
#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "arch/aarch64/cpu.h"
#include "arch/arm/cpu.h"
#include "arch/ia32/cpu.h"
#include "arch/mips/cpu.h"
#include "arch/riscv64/cpu.h"
#include "arch/rule_text.h"
#include "arch/x64/cpu.h"
#include "support/helpers.h"

namespace tickwalk::internal {
namespace {

constexpr uintptr_t kBase = 0x10000;

// Each instruction, with the rule that holds before it runs.
using Listing = std::vector<std::pair<std::string, std::string>>;

std::string Assemble(const std::string& target, const Listing& listing,
                     const std::string& section = ".text") {
  const test::TempFolder folder;
  std::ofstream source(folder / "a.s");
  for (const auto& line : listing) source << line.first << '\n';
  source.close();
  return test::OutputOf(
      "cd " + folder.path().string() +
      " && llvm-mc -filetype=obj -triple=" + target + " a.s -o a.o && " +
      (target.ends_with("windows") ? "" : "llvm-") + "objcopy --dump-section " +
      section + "=out a.o && cat out");
}

template <typename Cpu, typename RuleAt>
void ForEachInstruction(MemoryView& code, uintptr_t pc, const Listing& listing,
                        RuleAt rule_at) {
  for (const auto& [instruction, expected] : listing) {
    if (expected.empty()) continue;  // A directive.
    EXPECT_EQ(Text(rule_at(pc)), expected) << "at " << instruction;
    FrameTracker unused;
    const Flow flow = Cpu::Step(code, pc, unused);
    EXPECT_EQ(Cpu::FollowsCall(code, flow.next), flow.kind == Flow::Kind::kCall)
        << "after " << instruction;
    pc = flow.next;
  }
}

template <typename Cpu>
void ExpectScanned(const std::string& target, const Listing& listing,
                   uintptr_t mode = 0) {
  const std::string bytes = Assemble(target, listing);
  MemoryView code({kBase, kBase + bytes.size()}, bytes.data());
  ForEachInstruction<Cpu>(code, kBase + mode, listing, [&](uintptr_t pc) {
    return ScanToReturn(Cpu::Step, code, pc, false);
  });
}

// The rule at the listing's end, which is a call that does not return.
template <typename Cpu>
std::string RuleFromPrologue(const std::string& target,
                             const std::string& source, uintptr_t mode = 0) {
  const std::string bytes = Assemble(target, {{source, ""}});
  MemoryView code({kBase, kBase + bytes.size()}, bytes.data());
  const uintptr_t pc = kBase + bytes.size() + mode;
  return Text(ScanPrologue(Cpu::Step, code, Cpu::FindPrologue(code, pc), pc));
}

TEST(Ia32, IsScannedAtEveryInstruction) {
  ExpectScanned<ia32::Cpu>("i686", {{"push %ebp", "sp+4 ra-4"},
                                    {"push $1", "sp+8 ra-4 fp-8"},
                                    {"call *%gs:0x10", "sp+12 ra-4 fp-8"},
                                    {"lea 4(%esp), %esp", "sp+12 ra-4 fp-8"},
                                    {"pop %ebp", "sp+8 ra-4 fp-8"},
                                    {"jmp *12(%ebx)", "sp+4 ra-4"}});
}

TEST(AArch64, IsScannedAtEveryInstruction) {
  ExpectScanned<aarch64::Cpu>("aarch64",
                              {{"hint #25", "sp+0"},
                               {"stp x29, x30, [sp, #-48]!", "sp+0"},
                               {"mov x29, sp", "sp+48 ra-40 fp-48"},
                               {"sub sp, sp, x1", "fp+48 ra-40 fp-48"},
                               {"blr x2", "fp+48 ra-40 fp-48"},
                               {"mov sp, x29", "fp+48 ra-40 fp-48"},
                               {"ldr d8, [sp, #16]", "sp+48 ra-40 fp-48"},
                               {"ldp x29, x30, [sp], #48", "sp+48 ra-40 fp-48"},
                               {"br x17", "sp+0"}});
  ExpectScanned<aarch64::Cpu>("aarch64",
                              {{"str x30, [sp, #-16]!", "sp+0"},
                               {"sub sp, sp, #1, lsl #12", "sp+16 ra-16"},
                               {"bl .", "sp+4112 ra-16"},
                               {"add sp, sp, #4096", "sp+4112 ra-16"},
                               {"ldr x30, [sp], #16", "sp+16 ra-16"},
                               {"ret", "sp+0"}});
}

TEST(Arm, IsScannedAtEveryInstructionInBothSets) {
  const Listing shared = {{"push {r4, r7, lr}", "sp+0"},
                          {"vpush {d8, d9}", "sp+12 ra-4 alt-8"},
                          {"sub sp, sp, #1024", "sp+28 ra-4 alt-8"},
                          {"blx r3", "sp+1052 ra-4 alt-8"},
                          {"add sp, sp, #1024", "sp+1052 ra-4 alt-8"},
                          {"vpop {d8, d9}", "sp+28 ra-4 alt-8"},
                          {"pop {r4, r7, pc}", "sp+12 ra-4 alt-8"},
                          {"strd r4, r5, [sp, #-8]!", "sp+0"},
                          {"str lr, [sp, #-4]!", "sp+8"},
                          {"bl .", "sp+12 ra-12"},
                          {"ldr lr, [sp], #4", "sp+12 ra-12"},
                          {"ldrd r4, r5, [sp], #8", "sp+8"},
                          {"bx lr", "sp+0"},
                          {"push {r11, lr}", "sp+0"},
                          {"add r11, sp, #4", "sp+8 ra-4 fp-8"},
                          {"sub sp, sp, r0", "fp+4 ra-4 fp-8"},
                          {"sub r11, r11, #4", "fp+4 ra-4 fp-8"},
                          {"mov sp, r11", "fp+8 ra-4 fp-8"},
                          {"pop {r11, pc}", "sp+8 ra-4 fp-8"}};
  ExpectScanned<arm::Cpu>("armv7 -mattr=+vfp3", shared);
  ExpectScanned<arm::Cpu>("thumbv7 -mattr=+vfp3", shared, 1);
  const std::string endless =
      "bx lr; push {r4, r7, lr}; mov r4, r0; sub sp, #12; bl .; b .; blx r3";
  EXPECT_EQ(RuleFromPrologue<arm::Cpu>("armv7", endless), "sp+24 ra-4 alt-8");
  EXPECT_EQ(RuleFromPrologue<arm::Cpu>("thumbv7", endless, 1),
            "sp+24 ra-4 alt-8");
}

std::string RuleFromExidx(const std::string& directives) {
  const Listing listing = {{".fnstart;" + directives + ";bx lr;.fnend", ""}};
  std::string bytes = Assemble("armv7-linux-gnueabihf", listing, ".ARM.exidx");
  if (bytes.substr(4) ==
      std::string(4, '\0')) {  // It points into .ARM.extab: put that next.
    bytes[4] = 4;
    bytes += Assemble("armv7-linux-gnueabihf", listing, ".ARM.extab");
  }
  MemoryView memory({kBase, kBase + bytes.size()}, bytes.data());
  return Text(
      arm::ReadExidx({memory, memory, {kBase, kBase + 8}, kBase}, kBase + 2));
}

TEST(Arm, ReadsEachFormOfItsTable) {
  EXPECT_EQ(RuleFromExidx(".save {r4, lr};.pad #8"), "sp+16 ra-4");
  EXPECT_EQ(RuleFromExidx(".save {r4-r11, lr};.vsave {d8-d9};.pad #4100"),
            "sp+4152 ra-4 fp-8 alt-24");
  EXPECT_EQ(
      RuleFromExidx(".personality p;.save {r7, lr};.pad #8;.setfp r7, sp"),
      "alt+16 ra-4 alt-8");
  EXPECT_EQ(RuleFromExidx(".cantunwind"), "none");
}

TEST(Mips, IsScannedAtEveryInstructionWithItsDelaySlots) {
  ExpectScanned<mips::Cpu>("mipsel", {{".set noreorder", ""},
                                      {"addiu $sp, $sp, -32", "sp+0"},
                                      {"beqz $4, 1f; sw $ra, 28($sp)", "sp+32"},
                                      {"jalr $25; move $4, $0", "sp+32 ra-4"},
                                      {"1: lw $ra, 28($sp)", "sp+32 ra-4"},
                                      {"jr $ra; addiu $sp, $sp, 32", "sp+32"}});
  ExpectScanned<mips::Cpu>("mips64el",
                           {{".set noreorder", ""},
                            {"dsubu $sp, $sp, $2", "fp+48 ra-8 fp-16"},
                            {"move $sp, $fp", "fp+48 ra-8 fp-16"},
                            {"ld $ra, 40($sp)", "sp+48 ra-8 fp-16"},
                            {"ld $fp, 32($sp)", "sp+48 fp-16"},
                            {"jr $25; daddiu $sp, $sp, 48", "sp+48"}});
  EXPECT_EQ(
      RuleFromPrologue<mips::Cpu>(
          "mipsel", "jr $ra; addiu $sp, $sp, -40; sw $ra, 36($sp); jalr $25"),
      "sp+40 ra-4");
}

TEST(RiscV, IsScannedAtEveryInstructionCompressedOrNot) {
  for (const char* target : {"riscv64", "riscv64 -mattr=+c"}) {
    ExpectScanned<riscv64::Cpu>(
        target,
        {{"addi sp, sp, -464", "sp+0"},
         {"beqz a0, 2f", "sp+464"},
         {"sd ra, 456(sp)", "sp+464"},
         {"sd s0, 448(sp)", "sp+464 ra-8"},
         {"li s0, 5", "sp+464 ra-8 fp-16"},
         {"jalr a5", "sp+464 ra-8 fp-16"},
         {"j 1f; .fill 700, 2, 0", "sp+464 ra-8 fp-16"},
         {"1: ld s0, 448(sp); ld ra, 456(sp); 2: addi sp, sp, 464; ret", ""}});
    ExpectScanned<riscv64::Cpu>(target,
                                {{"sub sp, sp, a0", "fp+0 ra-8 fp-16"},
                                 {"addi sp, s0, -32", "fp+0 ra-8 fp-16"},
                                 {"ld ra, 24(sp)", "sp+32 ra-8 fp-16"},
                                 {"ld s0, 16(sp)", "sp+32 fp-16"},
                                 {"addi sp, sp, 32", "sp+32"},
                                 {"jr t1", "sp+0"}});
    EXPECT_EQ(RuleFromPrologue<riscv64::Cpu>(
                  target, "ret; addi sp, sp, -48; sd ra, 40(sp); jalr a5"),
              "sp+48 ra-8");
  }
}

void ExpectFromPdata(const Listing& listing) {
  std::string image = Assemble("x86_64-windows", listing);
  const auto size = static_cast<uint32_t>(image.size());
  const x64::RuntimeFunction entry = {0, size, size + 12};
  image.append(reinterpret_cast<const char*>(&entry), sizeof entry)
      .append(Assemble("x86_64-windows", listing, ".xdata"));
  MemoryView memory({kBase, kBase + image.size()}, image.data());
  const OwnTable table = {
      memory, memory, {kBase + size, kBase + size + 12}, kBase};
  ForEachInstruction<x64::Cpu>(memory, kBase, listing, [&](uintptr_t pc) {
    return x64::ReadPdata(table, pc, true);
  });
}

TEST(WindowsX64, FindsTheFramePointerInTheCallersArgumentSpace) {
  ExpectFromPdata({{".seh_proc f; f: mov %rbp, 16(%rsp)", "sp+8 ra-8"},
                   {"sub $40, %rsp; .seh_stackalloc 40; .seh_savereg %rbp, 56; "
                    ".seh_endprologue",
                    "sp+8 ra-8"},
                   {"call *%rax", "sp+48 ra-8 fp+8"},
                   {"mov 56(%rsp), %rbp", "sp+48 ra-8 fp+8"},
                   {"add $40, %rsp", "sp+48 ra-8"},
                   {"ret; .seh_endproc", "sp+8 ra-8"}});
}

TEST(WindowsX64, ReadsItsTableAtEveryInstruction) {
  ExpectFromPdata(
      {{".seh_proc f; f:", ""},
       {"push %rbp; .seh_pushreg %rbp", "sp+8 ra-8"},
       {"push %rbx; .seh_pushreg %rbx", "sp+16 ra-8 fp-16"},
       {"sub $4000, %rsp; .seh_stackalloc 4000", "sp+24 ra-8 fp-16"},
       {"lea 32(%rsp), %rbp; .seh_setframe %rbp, 32; .seh_endprologue",
        "sp+4024 ra-8 fp-16"},
       {"1: call *%rax", "fp+3992 ra-8 fp-16"},
       {"jmp *%rax", "fp+3992 ra-8 fp-16"},
       {"jmp 1b", "fp+3992 ra-8 fp-16"},
       {"lea 3968(%rbp), %rsp", "fp+3992 ra-8 fp-16"},
       {"pop %rbx", "sp+24 ra-8 fp-16"},
       {"pop %rbp", "sp+16 ra-8 fp-16"},
       {"jmp f", "sp+8 ra-8"},
       {".seh_endproc", ""}});
}

template <typename Cpu>
class EveryCpu : public testing::Test {};
using Cpus = testing::Types<x64::Cpu, ia32::Cpu, aarch64::Cpu, arm::Cpu,
                            mips::Cpu, riscv64::Cpu>;
TYPED_TEST_SUITE(EveryCpu, Cpus, );

TYPED_TEST(EveryCpu, TakesAnyBytesAsCodeOrTable) {
  using Cpu = TypeParam;
  std::mt19937 random(1);
  std::vector<uint8_t> bytes(2048);
  int decoded = 0;
  for (int round = 0; round < 10'000; ++round) {
    for (size_t i = 0; i < 64; ++i)
      bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
    MemoryView memory({kBase, kBase + bytes.size()}, bytes.data());
    const uintptr_t pc = kBase + random() % bytes.size();
    FrameTracker frame;
    const Flow flow = Cpu::Step(memory, pc, frame);
    ASSERT_TRUE(flow.kind == Flow::Kind::kStop ||
                (flow.next > pc && flow.next <= pc + 15));
    decoded += flow.kind != Flow::Kind::kStop ? 1 : 0;
    ScanToReturn(Cpu::Step, memory, pc, Cpu::FollowsCall(memory, pc));
    ScanPrologue(Cpu::Step, memory, Cpu::FindPrologue(memory, pc), pc);
    Cpu::ReadOwnTable({memory, memory, {kBase, kBase + 480}, kBase}, pc,
                      round % 2 == 0);
  }
  EXPECT_GT(decoded, 1000);
}

}  // namespace
}  // namespace tickwalk::internal

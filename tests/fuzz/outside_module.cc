// The input is a module's file, the memory that it is loaded in, and a stack.
#include <elf.h>

#include <vector>

#include "fuzz.h"
#include "process/outside_walk.h"
#include "symbols/elf/guest_module.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  constexpr uintptr_t kBase = 0x400000;
  const MemoryReader read = [bytes](uintptr_t from, void* to, size_t size) {
    return Slice(bytes, from - kBase).copy(static_cast<char*>(to), size);
  };
  ElfFile::FromImage(CopyLoadedModule(read, kBase));

  const auto stored = std::make_shared<StoredModule>();
  stored->elf = ElfFile::FromImage(std::string(bytes));
  if (!stored->elf) return;
  stored->guest_table = GuestModule(*stored->elf).ReadTable();
  const AddressRange range = {kBase, kBase + bytes.size()};
  ProcessCode code;
  code.Add({{{range, 0, 0, 1, ""}}, stored, 0, range, 0});
  OutsideWalker walker(64, /*use_tables=*/true);
  for (uintptr_t offset = 0; offset < bytes.size(); offset += 61) {
    if (stored->guest_table) stored->guest_table->Describe(kBase + offset);
    RegisterFile registers;
    registers.pc = kBase + offset;
    registers.Set(
        Cpu::kSp,
        kBase +
            AlignDown(bytes.size() - std::min<size_t>(bytes.size(), 256), 8));
    if (offset % 2 == 0)
      registers.Set(Cpu::kFp, kBase + AlignDown(bytes.size() - 64, 8));
    Check(
        walker
            .Walk(
                code, 0,
                {.registers = registers, .read_memory = read, .is_still = true})
            .frames.size() <= 64);
  }
}

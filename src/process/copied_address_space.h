#ifndef TICKWALK_PROCESS_COPIED_ADDRESS_SPACE_H_
#define TICKWALK_PROCESS_COPIED_ADDRESS_SPACE_H_

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "symbols/elf/elf_file.h"
#include "unwind/walker.h"

namespace tickwalk::internal {

// Walks copies of another process's stacks, at any time after they were made.
// Code and unwind tables are read from the modules' files, never from the
// process. Not thread-safe.
class CopiedAddressSpace {
 public:
  // False if the file cannot be read, or is not the one that was loaded.
  bool AddModule(const ModuleFile& file);
  // Adds the part `code` of a file whose addresses were moved by `bias`.
  void AddCode(std::shared_ptr<const ElfFile> elf, uintptr_t bias,
               AddressRange code);
  // Generated code, say. It is walked by its frame pointer.
  void AddUnreadableCode(AddressRange code);
  void set_fiber_return_address(uintptr_t address) {
    modules_.fiber_return_address = address;
  }

  AddressSpace space() {
    return {modules_, no_generated_code_, *rules_, /*is_live=*/false};
  }

  // Any register but the pc and sp may be unknown. A copy that is cut short
  // gives a walk that is not called complete. `kinds` may be null.
  SampleInfo Walk(const RegisterFile& registers, const CopiedStack& stack,
                  std::span<void*> frames, FrameKind* kinds,
                  bool use_tables = true);

 private:
  struct File {
    std::shared_ptr<const ElfFile> elf;
    const char* bytes[Module::kMaxRanges] = {};
  };

  std::deque<File> files_;
  ModuleTable modules_;
  CodeIndex no_generated_code_;
  const std::unique_ptr<RuleCache> rules_ = std::make_unique<RuleCache>();
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_COPIED_ADDRESS_SPACE_H_

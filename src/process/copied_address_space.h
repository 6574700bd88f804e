#ifndef TICKWALK_PROCESS_COPIED_ADDRESS_SPACE_H_
#define TICKWALK_PROCESS_COPIED_ADDRESS_SPACE_H_

#include <deque>
#include <memory>

#include "symbols/elf/elf_file.h"
#include "unwind/walker.h"

namespace tickwalk::internal {

// What a walk of another process's stack reads besides that stack. Code and
// unwind tables come from the modules' files, never from the process. Walks may
// run at once, but not during a change.
class CopiedAddressSpace {
 public:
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

#ifndef TICKWALK_MODEL_ADDRESS_MAP_H_
#define TICKWALK_MODEL_ADDRESS_MAP_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/address.h"
#include "base/clock.h"
#include "model/profile_data.h"
#include "tickwalk/code_events.h"

namespace tickwalk::internal {

// Answers "what was at this address at that time?" for one process: for its
// modules and its generated code alike.
class AddressMap {
 public:
  struct Entry {
    AddressRange range;
    TimePoint since = TimePoint::min();
    TimePoint until = TimePoint::max();
    // Generated code or bytecode. If this is null the entry is a module's code.
    std::shared_ptr<const CodeDescription> code = nullptr;
    uintptr_t module = 0;         // Its identity.
    uintptr_t module_offset = 0;  // Of the range, from the start of its code.

    bool is_native =
        false;  // For code that only has a description: the kernel's.

    bool Holds(uintptr_t address, TimePoint time) const {
      return range.Contains(address) && since <= time && time <= until;
    }
    // The functions at an address in `code`, inlined ones first.
    std::vector<SourceFrame> Describe(uintptr_t address) const;
  };
  // Code events and jitdumps have exact times and lines, so they are trusted
  // over a perf map, which has neither.
  enum class CodeSource : uint8_t { kEvents, kPerfMap };

  // If the module is known at that place already, its time is widened. So a
  // library that can be unloaded is added at the time of each sample in it.
  void AddModule(const Entry& module);
  // It hides earlier code from the same source, for its time. Throws
  // std::runtime_error if it is over 4 GiB, or the ten millionth.
  void AddCode(CodeSource source, uint64_t start, uint64_t size, Entry code);
  void ClearModules();
  void ClearCode();

  // Each is null if nothing was there, and is valid until the next change.
  const Entry* FindModule(uintptr_t address, TimePoint time) const;
  // The last module whose code starts before the address, as one's data does.
  const Entry* FindModuleBefore(uintptr_t address) const;
  const Entry* FindCode(uintptr_t address, TimePoint time) const;
  const Entry* FindCode(CodeSource source, uintptr_t address,
                        TimePoint time) const;

 private:
  struct CodeList {
    std::vector<Entry> entries;
    // The entries that touch each block of addresses. Small entries are listed
    // by small blocks, and large ones by large blocks.
    std::unordered_map<uintptr_t, std::vector<uint32_t>> blocks[3];
  };

  std::map<uintptr_t, Entry> modules_;  // By their end. No two overlap.
  std::deque<Entry> replaced_modules_;  // The latest few, the latest first.
  CodeList code_[2];                    // By CodeSource.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_ADDRESS_MAP_H_

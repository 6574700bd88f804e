#ifndef TICKWALK_CLI_RECORD_CODE_HISTORY_H_
#define TICKWALK_CLI_RECORD_CODE_HISTORY_H_

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/address.h"
#include "base/clock.h"
#include "tickwalk/code_events.h"

namespace tickwalk::internal {

// All the generated code that a process has written about. Its files never say
// that code is gone, so a later piece hides an earlier one from then on.
class CodeHistory {
 public:
  static constexpr uint64_t kMaxCodeSize = uint64_t{1} << 32;
  static constexpr size_t kMaxPieces = 10'000'000;

  struct Piece {
    AddressRange range;
    TimePoint since;
    std::shared_ptr<const CodeDescription> code;
  };

  // Throws std::runtime_error past either limit.
  void Add(uint64_t start, uint64_t size, TimePoint since,
           std::shared_ptr<const CodeDescription> code);
  // Null if nothing was there. Valid until the next Add.
  const Piece* Find(uintptr_t address, TimePoint time) const;

 private:
  std::vector<Piece> pieces_;
  // Indexes of the pieces that touch each block: small ones by small blocks.
  std::unordered_map<uintptr_t, std::vector<uint32_t>> blocks_[3];
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORD_CODE_HISTORY_H_

#include "cli/record/code_history.h"

#include <algorithm>
#include <stdexcept>

namespace tickwalk::internal {
namespace {

// Each size of block serves pieces of up to sixteen blocks.
constexpr unsigned kBlockBits[] = {12, 20, 28};

}  // namespace

void CodeHistory::Add(uint64_t start, uint64_t size, TimePoint since,
                      std::shared_ptr<const CodeDescription> code) {
  if (size > kMaxCodeSize || start > UINTPTR_MAX || size > UINTPTR_MAX - start)
    throw std::runtime_error("the code is over 4 GiB, or outside memory");
  if (pieces_.size() == kMaxPieces)
    throw std::runtime_error("there are over ten million pieces of code");
  if (size == 0) return;
  const AddressRange range = {static_cast<uintptr_t>(start),
                              static_cast<uintptr_t>(start + size)};
  pieces_.push_back({range, since, std::move(code)});
  size_t level = 0;
  while (size > uint64_t{16} << kBlockBits[level]) ++level;
  const unsigned bits = kBlockBits[level];
  for (uintptr_t block = range.begin >> bits; block <= (range.end - 1) >> bits;
       ++block)
    blocks_[level][block].push_back(static_cast<uint32_t>(pieces_.size() - 1));
}

const CodeHistory::Piece* CodeHistory::Find(uintptr_t address,
                                            TimePoint time) const {
  const Piece* latest = nullptr;
  for (size_t level = 0; level < std::size(kBlockBits); ++level) {
    const auto block = blocks_[level].find(address >> kBlockBits[level]);
    if (block == blocks_[level].end()) continue;
    const auto found = std::find_if(
        block->second.rbegin(), block->second.rend(), [&](uint32_t index) {
          return pieces_[index].range.Contains(address) &&
                 pieces_[index].since <= time;
        });
    if (found != block->second.rend() &&
        (latest == nullptr || latest < &pieces_[*found]))
      latest = &pieces_[*found];
  }
  return latest;
}

}  // namespace tickwalk::internal

#ifndef TICKWALK_MODEL_SEQUENCE_TABLE_H_
#define TICKWALK_MODEL_SEQUENCE_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/compiler.h"
#include "base/hash.h"
#include "platform/hints.h"

namespace tickwalk::internal {

// Numbers each distinct sequence of ids, from 0, and stores it once.
class SequenceTable {
 public:
  using Sequence = std::span<const uint32_t>;

  size_t size() const { return ends_.size(); }
  Sequence operator[](uint32_t id) const {
    const size_t begin = id == 0 ? 0 : ends_[id - 1];
    return {items_.data() + begin, ends_[id] - begin};
  }

  void Reserve(size_t items) {
    items_.reserve(items);
    PreferHugePages(items_.data(), items * sizeof(uint32_t));
  }

  // Starts to load what an Intern of this will need, which in a large table
  // takes long.
  void Prefetch(Sequence sequence) const {
    if (!slots_.empty())
      TICKWALK_PREFETCH(&slots_[Hash(sequence) & (slots_.size() - 1)]);
  }

  // If it throws, the table is as it was.
  uint32_t Intern(Sequence sequence) {
    if (2 * size() >= slots_.size()) Grow();
    const uint32_t hash = Hash(sequence);
    Slot& slot = Probe(slots_, hash, [&](const Slot& other) {
      const Sequence stored = (*this)[other.id];
      return std::equal(stored.begin(), stored.end(), sequence.begin(),
                        sequence.end());
    });
    if (slot.id != kEmpty) return slot.id;
    items_.insert(items_.end(), sequence.begin(), sequence.end());
    ends_.push_back(items_.size());  // Cannot throw: Grow has made room.
    slot = {hash, static_cast<uint32_t>(size() - 1)};
    return slot.id;
  }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;
  struct Slot {
    uint32_t hash = 0;
    uint32_t id = kEmpty;
  };

  static uint32_t Hash(Sequence sequence) {
    uint64_t hash = sequence.size();
    // Two at a time, since each step waits for the one before.
    for (size_t i = 1; i < sequence.size(); i += 2)
      hash = MixHash(hash + 1, uint64_t{sequence[i - 1]} << 32 | sequence[i]);
    return static_cast<uint32_t>(
        MixHash(hash + 1, sequence.empty() ? 0 : sequence.back()));
  }

  template <typename Predicate>
  static Slot& Probe(std::vector<Slot>& slots, uint32_t hash,
                     Predicate matches) {
    for (size_t index = hash;; ++index) {
      Slot& slot = slots[index & (slots.size() - 1)];
      if (slot.id == kEmpty || (slot.hash == hash && matches(slot)))
        return slot;
    }
  }

  void Grow() {
    std::vector<Slot> larger(std::max<size_t>(16, 2 * slots_.size()));
    ends_.reserve(larger.size() / 2);
    for (const Slot& slot : slots_) {
      if (slot.id != kEmpty)
        Probe(larger, slot.hash, [](const Slot&) { return false; }) = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<uint32_t> items_;
  std::vector<size_t> ends_;
  std::vector<Slot> slots_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_SEQUENCE_TABLE_H_

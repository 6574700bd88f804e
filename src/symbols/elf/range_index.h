#ifndef TICKWALK_SYMBOLS_ELF_RANGE_INDEX_H_
#define TICKWALK_SYMBOLS_ELF_RANGE_INDEX_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace tickwalk::internal {

// Maps address ranges, which may nest, to values.
template <typename Value>
class RangeIndex {
 public:
  struct Entry {
    uint64_t begin;
    uint64_t end;
    Value value;
    uint64_t furthest_end = 0;  // Of this entry and all before it.
  };

  void MakeRoom(size_t more) { entries_.reserve(entries_.size() + more); }
  void Add(uint64_t begin, uint64_t end, Value value) {
    entries_.push_back({begin, end, std::move(value)});
  }

  // Call it once, after the last Add. `is_worse` orders values at one address.
  template <typename Compare>
  void Sort(Compare is_worse) {
    std::stable_sort(entries_.begin(), entries_.end(),
                     [&](const Entry& a, const Entry& b) {
                       return a.begin != b.begin ? a.begin < b.begin
                                                 : is_worse(a.value, b.value);
                     });
    uint64_t furthest = 0;
    for (Entry& entry : entries_)
      entry.furthest_end = furthest = std::max(furthest, entry.end);
  }
  void Sort() {
    Sort([](const Value&, const Value&) { return false; });
  }

  // The best of the latest-starting ranges that hold the address, or null.
  const Entry* Find(uint64_t address) const {
    return Search(address, [](const Value&) { return true; });
  }

  // Offers each range that holds the address to `accept`, in that same order,
  // and returns the first that it takes.
  template <typename Predicate>
  const Entry* Search(uint64_t address, Predicate accept) const {
    auto entry = std::partition_point(
        entries_.begin(), entries_.end(),
        [address](const Entry& other) { return other.begin <= address; });
    while (entry != entries_.begin() && (--entry)->furthest_end > address) {
      if (entry->end > address && accept(entry->value)) return &*entry;
    }
    return nullptr;
  }

  size_t memory() const { return entries_.capacity() * sizeof(Entry); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_RANGE_INDEX_H_

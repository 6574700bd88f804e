// Finds generated code by address, in a signal handler, while it changes.
//
// A hash table maps each page that holds code to a sorted list of what is
// there. Lists and tables are never changed once published: the one writer
// publishes a new one and retires the old. Readers count themselves in
// `readers_`, and what is retired is freed at the first change that finds no
// reader. A change touches only its own pages, so its cost does not depend on
// how much code is live.
#ifndef TICKWALK_RUNTIME_CODE_INDEX_H_
#define TICKWALK_RUNTIME_CODE_INDEX_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/clock.h"
#include "base/node_table.h"
#include "runtime/code_info.h"

namespace tickwalk::internal {

// Code at one address, for one stretch of time.
struct PlacedCode {
  AddressRange range;
  std::shared_ptr<const CodeInfo> info;
  TimePoint since;
  mutable std::atomic<bool> was_sampled{false};
  // The process that has described it to `tickwalk record`, if any.
  mutable std::atomic<uint32_t> described_by{0};
};

class CodeIndex {
 public:
  // Keeps what it finds alive. Signal-safe.
  class Reader {
   public:
    explicit Reader(CodeIndex& index) : index_(index) {}
    ~Reader() {
      if (is_counted_) index_.readers_.fetch_sub(1);
    }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    // Also notes that a sample may need the code's name after it is gone.
    const PlacedCode* FindAndMark(uintptr_t address) noexcept;

   private:
    CodeIndex& index_;
    bool is_counted_ = false;
  };

  // Signal-safe.
  bool was_ever_used() const { return table_.load() != nullptr; }

  // The rest is the writer's. If one throws, the code is not in the index.
  const PlacedCode* FindOverlap(AddressRange range) const;
  void Insert(std::unique_ptr<PlacedCode> code);
  void Erase(const PlacedCode* code);
  std::vector<const PlacedCode*> List() const;
  // For a forked child, whose parent's threads will never finish reading.
  void ForgetReaders() { readers_.store(0); }

 private:
  struct Entry {
    // A copy, which spares a search a cache miss for each entry.
    AddressRange range;
    const PlacedCode* code;
  };
  using Page = std::vector<Entry>;
  struct Slot {
    AtomicWord key{0};  // The page's number plus one. It stays once set.
    std::atomic<const Page*> page{nullptr};
  };
  using Table = std::vector<Slot>;

  static Slot& Probe(Table& table, uintptr_t page_number);
  const Page* PageAt(uintptr_t page_number) const;
  void Publish(uintptr_t page_number, Page page);
  void MakeRoomForOnePage();
  template <typename T>
  void Retire(const T* object);

  std::atomic<Table*> table_{nullptr};
  AtomicWord readers_{0};
  size_t used_slots_ = 0;
  size_t live_pages_ = 0;
  struct Retired;
  Retired* retired_ = nullptr;
};

// Never destroyed: ticks may outlast the host's static objects.
inline constinit CodeIndex code_index;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RUNTIME_CODE_INDEX_H_

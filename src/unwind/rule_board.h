// Unwind rules for generated code, which `tickwalk record` reads from jitdumps
// and posts for the processes that it samples.
//
// It lies in shared memory, starts as zeros, and has one writer. Each block of
// addresses has a list of rows, the newest first. When the rows run out it
// starts again. Code may change before its new rules are posted, and a reader
// may meet a row that is being used again, so every rule counts as a guess.
#ifndef TICKWALK_UNWIND_RULE_BOARD_H_
#define TICKWALK_UNWIND_RULE_BOARD_H_

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/hash.h"
#include "unwind/rule_cache.h"

namespace tickwalk::internal {

class RuleBoard {
 public:
  // Signal-safe.
  std::optional<UnwindRule> Find(uintptr_t process,
                                 uintptr_t address) const noexcept {
    constexpr int kLongestSearch = 1000;
    uintptr_t number =
        lists_[ListOf(process, address)].load(std::memory_order_acquire);
    for (int i = 0; i < kLongestSearch && number - 1 < kRows; ++i) {
      const Row& row = rows_[number - 1];
      if (row.process.load() == process &&
          AddressRange{row.begin.load(), row.end.load()}.Contains(address)) {
        UnwindRule rule = PackedRule(row.rule.load()).Unpack();
        rule.trust = UnwindRule::Trust::kGuessed;
        return row.rule.load() != 0 && rule.has_base() ? std::optional(rule)
                                                       : std::nullopt;
      }
      number = row.next.load();
    }
    return std::nullopt;
  }

  // It hides earlier rules for that code. A null rule does only that.
  void Post(uintptr_t process, AddressRange code, PackedRule rule) noexcept {
    constexpr uintptr_t kMaxBlocks = 1024;
    const uintptr_t first = AlignDown(code.begin, kBlockSize);
    for (uintptr_t i = 0; i < kMaxBlocks && first + i * kBlockSize < code.end;
         ++i) {
      // The program can write here too, so the count is not trusted.
      uintptr_t used = used_.load();
      if (used >= kRows) {
        for (AtomicWord& list : lists_) list.store(0);
        used = 0;
      }
      AtomicWord& list = lists_[ListOf(process, first + i * kBlockSize)];
      Row& row = rows_[used];
      row.process.store(process);
      row.begin.store(code.begin);
      row.end.store(code.end);
      row.rule.store(rule.bits());
      row.next.store(list.load());
      used_.store(++used);
      list.store(used, std::memory_order_release);
    }
  }

 private:
  static constexpr uintptr_t kBlockSize = 1024;
  static constexpr uintptr_t kLists = 4096;
  static constexpr uintptr_t kRows = 50'000;

  struct Row {
    AtomicWord process, begin, end, rule;
    AtomicWord next;  // Rows are numbered from 1, and 0 ends a list.
  };

  static size_t ListOf(uintptr_t process, uintptr_t address) {
    return static_cast<size_t>(
        MixHash(MixHash(0, process), address / kBlockSize) % kLists);
  }

  AtomicWord used_;
  AtomicWord lists_[kLists];
  Row rows_[kRows];
};

// One process's part of a board.
struct PostedRules {
  const RuleBoard* board = nullptr;
  uintptr_t process = 0;
};

// The agent sets this, with release order.
inline constinit std::atomic<const PostedRules*> own_posted_rules{nullptr};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_RULE_BOARD_H_

// The process-wide cache of unwind rules: fixed in size, and lock-free.
//
// An entry is two words that anyone may overwrite at any time: the packed rule,
// and a check word, pc ^ salt ^ Scramble(rule). A reader that catches one word
// from each of two writes computes a wrong check and sees a miss. The salt
// stands for all else that the rule depends on, such as which library was at
// that address. So nothing is ever invalidated: stale entries never match.
//
// A hit also vouches that the pc is code, and a return address follows a call.
#ifndef TICKWALK_UNWIND_RULE_CACHE_H_
#define TICKWALK_UNWIND_RULE_CACHE_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "arch/native.h"
#include "base/address.h"
#include "base/node_table.h"
#include "base/unwind_rule.h"

namespace tickwalk::internal {

// An UnwindRule in one word. Never zero.
class PackedRule {
 public:
  constexpr explicit PackedRule(uintptr_t bits = 0) : bits_(bits) {}

  // Zero if the rule does not fit.
  static constexpr PackedRule Pack(const UnwindRule& rule) {
    const PackedRule packed(
        kCfa.Put(rule.cfa_offset) | kReturn.Put(rule.return_slot) |
        kFp.Put(rule.fp_slot) | kAltFp.Put(rule.alt_fp_slot) |
        kFpIsAbove.Put(rule.fp_is_above ? 1 : 0) |
        kTrust.Put(static_cast<uint32_t>(rule.trust)) |
        kKind.Put(static_cast<uint32_t>(rule.kind)) |
        kRoute.Put(static_cast<uint32_t>(RouteOf(rule))));
    return packed.Unpack() == rule ? packed : PackedRule();
  }

  constexpr UnwindRule Unpack() const {
    return {kind(),
            static_cast<UnwindRule::Trust>(kTrust.Get(bits_)),
            cfa_offset(),
            return_slot(),
            fp_slot(),
            alt_fp_slot(),
            kFpIsAbove.Get(bits_) != 0};
  }

  // Which checks the walker's fast loop still has to make.
  enum class Route : uint8_t {
    kSlow = 1,
    kFromSp,  // Every slot lies within the frame.
    kFromFp,  // Every slot lies at or above the frame pointer.
  };

  constexpr explicit operator bool() const { return bits_ != 0; }
  constexpr uintptr_t bits() const { return bits_; }
  constexpr UnwindRule::Kind kind() const {
    return static_cast<UnwindRule::Kind>(kKind.Get(bits_));
  }
  constexpr Route route() const {
    return static_cast<Route>(kRoute.Get(bits_));
  }
  constexpr uint32_t cfa_offset() const { return kCfa.Get(bits_); }
  constexpr uint32_t return_slot() const { return kReturn.Get(bits_); }
  constexpr uint32_t fp_slot() const { return kFp.Get(bits_); }
  constexpr uint32_t alt_fp_slot() const { return kAltFp.Get(bits_); }
  // Also meaningful for several rules or-ed together.
  constexpr bool is_guess() const { return kTrust.Get(bits_) != 0; }
  constexpr PackedRule without_trust() const {
    return PackedRule(bits_ & ~kTrust.Put(3));
  }

 private:
  struct Field {
    unsigned shift;
    unsigned width;
    uint32_t unit;

    constexpr uintptr_t mask() const { return (uintptr_t{1} << width) - 1; }
    constexpr uintptr_t Put(uint32_t value) const {
      return (value / unit & mask()) << shift;
    }
    constexpr uint32_t Get(uintptr_t bits) const {
      return static_cast<uint32_t>(bits >> shift & mask()) * unit;
    }
  };
  static constexpr bool kWide = kWordSize == 8;
  // The next load waits for the cfa offset, so where there is room it is kept
  // in a form that takes no instruction to extract.
  static constexpr Field kCfa = {0,
                                 kWide       ? 32
                                 : kHasAltFp ? 11
                                             : 13,
                                 kWide ? 1 : 4};
  static constexpr unsigned kSlotWidth = kWide ? 12 : kHasAltFp ? 5 : 6;
  static constexpr Field kReturn = {
      kCfa.shift + kCfa.width, kSlotWidth - (kHasAltFp ? 1 : 0), kWordSize};
  static constexpr Field kFp = {kReturn.shift + kReturn.width, kSlotWidth,
                                kWordSize};
  static constexpr Field kAltFp = {kFp.shift + kFp.width,
                                   kHasAltFp ? kSlotWidth : 0, kWordSize};
  static constexpr Field kFpIsAbove = {kAltFp.shift + kAltFp.width,
                                       kWide ? 1 : 0, 1};
  static constexpr Field kTrust = {8 * kWordSize - 7, 2, 1};
  static constexpr Field kKind = {8 * kWordSize - 5, 3, 1};
  static constexpr Field kRoute = {8 * kWordSize - 2, 2, 1};
  static_assert(kFpIsAbove.shift + kFpIsAbove.width <= kTrust.shift);

  static constexpr Route RouteOf(const UnwindRule& rule) {
    const bool is_plain = rule.trust != UnwindRule::Trust::kDoubtful &&
                          !rule.fp_is_above && rule.return_slot != 0 &&
                          (kHasLinkRegister || rule.return_slot == kWordSize) &&
                          rule.cfa_offset % kWordSize == 0 &&
                          rule.return_slot <= rule.cfa_offset &&
                          rule.fp_slot <= rule.cfa_offset &&
                          rule.alt_fp_slot <= rule.cfa_offset;
    if (is_plain && rule.kind == UnwindRule::Kind::kFromSp)
      return Route::kFromSp;
    return is_plain && rule.kind == UnwindRule::Kind::kFromFp ? Route::kFromFp
                                                              : Route::kSlow;
  }

  uintptr_t bits_;
};

// All signal-safe and thread-safe.
class RuleCache {
 public:
  PackedRule Find(uintptr_t pc, uintptr_t salt) const {
    const Entry* ways = SetOf(pc).ways;
    uintptr_t rule = ways[0].rule.load(std::memory_order_relaxed);
    if (Matches(ways[0], rule, pc ^ salt)) [[likely]]
      return PackedRule(rule);
    rule = ways[1].rule.load(std::memory_order_relaxed);
    return PackedRule(Matches(ways[1], rule, pc ^ salt) ? rule : 0);
  }

  // Whether `pc` has a given rule, which the check word alone can tell.
  static uintptr_t Stamp(PackedRule rule, uintptr_t salt) {
    return salt ^ Scramble(rule.bits());
  }
  bool Holds(uintptr_t pc, uintptr_t stamp) const {
    const Entry* ways = SetOf(pc).ways;
    if (ways[0].check.load(std::memory_order_relaxed) == (pc ^ stamp))
        [[likely]]
      return true;
    return ways[1].check.load(std::memory_order_relaxed) == (pc ^ stamp);
  }

  // Starts loading a return address's rule. Its lowest bits are enough.
  void Prefetch(uint16_t pc) const { TICKWALK_PREFETCH(&SetOf(pc)); }

  // The older entry of the set makes room.
  void Insert(uintptr_t pc, uintptr_t salt, PackedRule rule) {
    Entry* ways = SetOf(pc).ways;
    Write(ways[1], ways[0].rule.load(std::memory_order_relaxed),
          ways[0].check.load(std::memory_order_relaxed));
    Write(ways[0], rule.bits(), pc ^ Stamp(rule, salt));
  }

  // A tick seldom lands on the same instruction twice, so a rule for
  // interrupted code is kept for the largest aligned block around `pc` that it
  // holds for.
  PackedRule FindBlock(uintptr_t pc, uintptr_t salt) const {
    const auto look = [&](unsigned bits) {
      return Find(BlockKey(pc, bits), BlockSalt(salt, bits));
    };
    if (const PackedRule rule = look(kBlockBits[0])) return rule;
    if (const PackedRule rule = look(kBlockBits[1])) return rule;
    return look(kBlockBits[2]);
  }

  // Starts the loads of FindBlock, to overlap them with each other and with a
  // walk's set-up.
  void PrefetchBlock(uintptr_t pc) const {
    TICKWALK_PREFETCH(&SetOf(BlockKey(pc, kBlockBits[0])));
    TICKWALK_PREFETCH(&SetOf(BlockKey(pc, kBlockBits[1])));
    TICKWALK_PREFETCH(&SetOf(BlockKey(pc, kBlockBits[2])));
  }

  // Fills in the block's neighbours too, which share its cache lines.
  void InsertBlock(uintptr_t pc, AddressRange holds_for, uintptr_t salt,
                   PackedRule rule) {
    constexpr uintptr_t kNeighbours = 8;
    if (!holds_for.Contains(pc)) holds_for = {pc, pc + 1};
    for (const unsigned bits : kBlockBits) {
      const uintptr_t size = uintptr_t{1} << bits;
      if (!holds_for.Contains(AlignDown(pc, size), size)) continue;
      for (uintptr_t i = 0; i < kNeighbours; ++i) {
        const uintptr_t block = AlignDown(pc, kNeighbours * size) + i * size;
        if (holds_for.Contains(block, size))
          Insert(BlockKey(block, bits), BlockSalt(salt, bits), rule);
      }
      return;
    }
  }

  // Has the kernel back the whole table now, rather than during ticks.
  void Touch() {
    for (size_t i = 0; i < kSets; i += kMinPageSize / sizeof(Set))
      sets_[i].ways[0].rule.fetch_add(0);
  }

  void Clear() {
    for (Set& set : sets_) {
      for (Entry& entry : set.ways) Write(entry, 0, 0);
    }
  }

 private:
  static constexpr size_t kSets = 8192;
  static constexpr size_t kCodePerSet = 4;  // In bytes.
  static constexpr unsigned kBlockBits[] = {8, 5, 0};

  struct Entry {
    AtomicWord rule{0};
    AtomicWord check{0};
  };
  struct alignas(2 * sizeof(Entry)) Set {
    Entry ways[2];
  };

  // Plain address bits: a hash would lengthen every step of a walk, and calls
  // that are close in the code share cache lines this way. Each step waits for
  // this address, and indexing the array would add two instructions to that
  // wait.
  Set& SetOf(uintptr_t pc) const {
    return *ToPointer<Set>(ToAddress(sets_) + (pc & (kSets - 1) * kCodePerSet) *
                                                  (sizeof(Set) / kCodePerSet));
  }
  static uintptr_t BlockKey(uintptr_t pc, unsigned bits) {
    return std::rotl(pc >> bits, 2);
  }
  static uintptr_t BlockSalt(uintptr_t salt, unsigned bits) {
    return salt ^ Scramble(Scramble(bits + 1));
  }
  static uintptr_t Scramble(uintptr_t rule) {
    return rule * static_cast<uintptr_t>(0x9e3779b97f4a7c15);
  }
  static bool Matches(const Entry& entry, uintptr_t rule, uintptr_t wanted) {
    return (entry.check.load(std::memory_order_relaxed) ^ Scramble(rule)) ==
           wanted;
  }
  static void Write(Entry& entry, uintptr_t rule, uintptr_t check) {
    entry.rule.store(rule, std::memory_order_relaxed);
    entry.check.store(check, std::memory_order_relaxed);
  }

  Set sets_[kSets];
};

inline constinit RuleCache rule_cache;

// Whether the next thread to register should call Touch. The agent clears this:
// most programs that it is loaded into end before their first tick.
inline constinit std::atomic<bool> wants_rule_cache_touched{true};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_RULE_CACHE_H_

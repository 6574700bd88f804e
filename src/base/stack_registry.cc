// A stack of at most 2^level bytes is filed under the 2^level-byte cell where
// it begins. An address is then in a stack filed under its own cell or the one
// before, at one of the few levels in use.
#include "base/stack_registry.h"

#include <bit>
#include <initializer_list>

#include "base/node_table.h"
#include "tickwalk/registration.h"

namespace tickwalk {
namespace internal {
namespace {

// `version` counts through these phases, so a reader that sees the same live
// version before and after has read one stack's bounds.
enum Phase : uintptr_t { kFree, kFilling, kLive, kPhases = 4 };

struct Node {
  AtomicWord version{kFree};
  AtomicWord begin{0};
  AtomicWord end{0};
  Node* next = nullptr;
};

constinit NodeTable<Node, 8192> stacks;
constinit AtomicWord levels_in_use{0};

uint64_t CellKey(uintptr_t cell, int level) {
  return MixHash(cell, static_cast<uint64_t>(level) << 56);
}

struct Match {
  Node* node = nullptr;
  uintptr_t version = 0;
  AddressRange range;
};

template <typename Predicate>
Match FindNear(uintptr_t address, Predicate accept) {
  Match match;
  const auto holds = [&](const Node& node) {
    match.version = node.version.load();
    match.range = {node.begin.load(), node.end.load()};
    return match.version % kPhases == kLive && accept(match.range) &&
           node.version.load() == match.version;
  };
  for (uintptr_t levels = levels_in_use.load(); levels != 0;
       levels &= levels - 1) {
    const int level = std::countr_zero(levels);
    for (const uintptr_t cell : {address >> level, (address >> level) - 1}) {
      match.node = stacks.Find(CellKey(cell, level), holds);
      if (match.node != nullptr) return match;
    }
  }
  return {};
}

Match FindStart(uintptr_t begin) {
  return FindNear(begin,
                  [begin](AddressRange range) { return range.begin == begin; });
}

}  // namespace

AddressRange FindRegisteredStack(uintptr_t address) noexcept {
  return FindNear(
             address,
             [address](AddressRange range) { return range.Contains(address); })
      .range;
}

}  // namespace internal

using namespace internal;

bool RegisterStack(const void* lowest_address, size_t size) noexcept {
  const uintptr_t begin = ToAddress(lowest_address);
  if (begin == 0 || begin + size <= begin || size > UINTPTR_MAX / 2 ||
      FindStart(begin).node != nullptr) {
    return false;
  }
  const auto level = static_cast<int>(std::bit_width(size - 1));
  Node* node =
      stacks.Acquire(CellKey(begin >> level, level), [](Node& candidate) {
        uintptr_t version = candidate.version.load();
        return version % kPhases == kFree &&
               candidate.version.compare_exchange_strong(version,
                                                         version + kFilling);
      });
  if (node == nullptr) return false;
  node->begin.store(begin);
  node->end.store(begin + size);
  node->version.fetch_add(kLive - kFilling);
  levels_in_use.fetch_or(uintptr_t{1} << level);
  return true;
}

bool UnregisterStack(const void* lowest_address) noexcept {
  Match match = FindStart(ToAddress(lowest_address));
  return match.node != nullptr &&
         match.node->version.compare_exchange_strong(
             match.version, match.version + kPhases - kLive);
}

}  // namespace tickwalk

#include "base/thread_record.h"

namespace tickwalk::internal {
namespace {

constexpr uintptr_t kFree = 0;
constexpr uintptr_t kFilling = UINTPTR_MAX;

struct Node {
  AtomicWord owner{kFree};
  ThreadRecord record;
  Node* next = nullptr;
};

constinit NodeTable<Node, 512> records;

Node* FindNode(uintptr_t key) {
  return records.Find(key, [key](const Node& node) {
    return node.owner.load(std::memory_order_acquire) == key;
  });
}

}  // namespace

ThreadRecord* AddThreadRecord(uintptr_t key, AddressRange stack) noexcept {
  Node* node = records.Acquire(key, [](Node& candidate) {
    uintptr_t expected = kFree;
    return candidate.owner.compare_exchange_strong(expected, kFilling);
  });
  if (node == nullptr) return nullptr;
  node->record.stack = stack;
  node->record.scopes.depth.store(0, std::memory_order_relaxed);
  node->record.mapped_from.store(stack.end, std::memory_order_relaxed);
  node->owner.store(key, std::memory_order_release);
  return &node->record;
}

void RemoveThreadRecord(uintptr_t key) noexcept {
  if (Node* node = FindNode(key)) node->owner.store(kFree);
}

void RemoveOtherThreadRecords(uintptr_t key) noexcept {
  records.ForEach([key](Node& node) {
    if (node.owner.load() != key) node.owner.store(kFree);
  });
}

ThreadRecord* FindThreadRecord(uintptr_t key) noexcept {
  Node* node = FindNode(key);
  return node != nullptr ? &node->record : nullptr;
}

}  // namespace tickwalk::internal

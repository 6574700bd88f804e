#include "base/thread_record.h"

#include "base/compiler.h"

namespace tickwalk::internal {
namespace {

constexpr uintptr_t kFree = 0;
constexpr uintptr_t kFilling = UINTPTR_MAX;

// Leads from a thread's id to its key.
struct IdNode {
  AtomicWord id{kFree};
  AtomicWord key{kFree};
  IdNode* next = nullptr;
};

struct Node {
  AtomicWord owner{kFree};
  IdNode* by_id = nullptr;
  ThreadRecord record;
  Node* next = nullptr;
};

constinit NodeTable<Node, 512> records;

constinit NodeTable<IdNode, 512> ids;

// Without memory the thread cannot be found by its id, which loses only the
// labels of its waits.
IdNode* AddId(uintptr_t id, uintptr_t key) {
  IdNode* node = ids.Acquire(id, [id](IdNode& candidate) {
    uintptr_t expected = kFree;
    return candidate.id.compare_exchange_strong(expected, id);
  });
  if (node != nullptr) node->key.store(key);
  return node;
}

Node* FindNode(uintptr_t key) {
  return records.Find(key, [key](const Node& node) {
    return node.owner.load(std::memory_order_acquire) == key;
  });
}

}  // namespace

ThreadRecord* AddThreadRecord(uintptr_t key, uintptr_t id,
                              AddressRange stack) noexcept {
  Node* node = records.Acquire(key, [](Node& candidate) {
    uintptr_t expected = kFree;
    return candidate.owner.compare_exchange_strong(expected, kFilling);
  });
  if (node == nullptr) return nullptr;
  node->record.stack = stack;
  node->record.id = id;
  node->record.is_ending_span.store(0);
  node->record.signal_stack = {};
  node->record.at_exit = nullptr;
  node->record.scopes.depth.store(0, std::memory_order_relaxed);
  node->record.mapped_from.store(stack.end, std::memory_order_relaxed);
  node->by_id = AddId(id, key);
  node->owner.store(key, std::memory_order_release);
  return &node->record;
}

void RemoveThreadRecord(uintptr_t key) noexcept {
  Node* node = FindNode(key);
  if (node == nullptr) return;
  if (node->by_id != nullptr) {
    node->by_id->key.store(kFree);
    node->by_id->id.store(kFree);
  }
  node->owner.store(kFree);
}

void RemoveOtherThreadRecords(uintptr_t key, uintptr_t id) noexcept {
  ids.ForEach([](IdNode& node) { node.id.store(kFree); });
  if (Node* own = FindNode(key)) {
    own->by_id = AddId(id, key);
    own->record.id = id;
  }
  records.ForEach([key](Node& node) {
    if (node.owner.load() != key) node.owner.store(kFree);
  });
}

void WaitForThreadsEndingSpans(uintptr_t key,
                               void (*pause)() noexcept) noexcept {
  records.ForEach([=](const Node& node) {
    while (node.owner.load() != kFree && node.owner.load() != key &&
           node.record.is_ending_span.load() != 0)
      pause();
  });
}

const ThreadRecord* FindThreadRecordById(uintptr_t id) noexcept {
  const IdNode* node = ids.Find(
      id, [id](const IdNode& candidate) { return candidate.id.load() == id; });
  const uintptr_t key = node != nullptr ? node->key.load() : kFree;
  return key != kFree ? FindThreadRecord(key) : nullptr;
}

TICKWALK_HOT ThreadRecord* FindThreadRecord(uintptr_t key) noexcept {
  Node* node = FindNode(key);
  return node != nullptr ? &node->record : nullptr;
}

}  // namespace tickwalk::internal

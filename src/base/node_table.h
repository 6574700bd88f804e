#ifndef TICKWALK_BASE_NODE_TABLE_H_
#define TICKWALK_BASE_NODE_TABLE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

#include "base/hash.h"

namespace tickwalk::internal {

// A word that a signal handler may share with other threads.
using AtomicWord = std::atomic<uintptr_t>;
static_assert(AtomicWord::is_always_lock_free);

// A hash table that a signal handler can search while threads add and remove.
//
// Each bucket is a list that only grows at its head, and no node is ever freed,
// so a reader needs no protection. The node's own atomics say whether it is in
// use and for which key; a free node is reused by the next key of its bucket.
// Memory is therefore bounded by the most keys that each bucket held at once.
//
// Node has a member `Node* next`, which is set before the node is published.
template <typename Node, size_t kBuckets>
class NodeTable {
 public:
  // The first node in the key's bucket that `accept` takes. Signal-safe.
  template <typename Predicate>
  Node* Find(uint64_t key, Predicate&& accept) const {
    Node* node = heads_[Bucket(key)].load(std::memory_order_acquire);
    while (node != nullptr && !accept(*node)) node = node->next;
    return node;
  }

  // A node that `claim` has taken atomically, or null if there is no memory.
  template <typename Claim>
  Node* Acquire(uint64_t key, Claim&& claim) {
    if (Node* free_node = Find(key, claim)) return free_node;
    Node* node = new (std::nothrow) Node;
    if (node == nullptr) return nullptr;
    claim(*node);
    std::atomic<Node*>& head = heads_[Bucket(key)];
    node->next = head.load(std::memory_order_relaxed);
    while (!head.compare_exchange_weak(node->next, node,
                                       std::memory_order_acq_rel)) {
    }
    return node;
  }

  template <typename Visitor>
  void ForEach(Visitor&& visit) const {
    for (const std::atomic<Node*>& head : heads_) {
      for (Node* node = head.load(std::memory_order_acquire); node != nullptr;
           node = node->next) {
        visit(*node);
      }
    }
  }

 private:
  static size_t Bucket(uint64_t key) {
    return static_cast<size_t>(MixHash(0, key)) % kBuckets;
  }

  std::atomic<Node*> heads_[kBuckets] = {};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_NODE_TABLE_H_

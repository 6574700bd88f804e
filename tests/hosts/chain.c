#include "chain.h"

#include <stdlib.h>

#define LINK __attribute__((noinline))

// Of a size that makes qsort call memcpy.
struct Item {
  int key;
  int payload[2];
};

LINK void ChainBegin(void) { __asm__ volatile("nop"); }

LINK int ChainCompare(const void* a, const void* b) {
  const int left = ((const struct Item*)a)->key;
  const int right = ((const struct Item*)b)->key;
  return (left > right) - (left < right);
}

LINK int ChainSort(void* items, int count) {
  qsort(items, (size_t)count, sizeof(struct Item), ChainCompare);
  return ((struct Item*)items)->key;
}

LINK int ChainFill(void* items, int count) {
  for (int i = 0; i < count; ++i) ((struct Item*)items)[i].key = rand();
  return count;
}

LINK int ChainOuter(void (*on_entry)(void*), const volatile int* stop) {
  struct Item items[200];
  int result = 0;
  on_entry(__builtin_return_address(0));
  for (int count = 1; !*stop; count = count == 200 ? 1 : count + 1) {
    result ^= ChainSort(items, ChainFill(items, count));
  }
  return result;
}

LINK void ChainEnd(void) { __asm__ volatile("nop\n\tnop"); }

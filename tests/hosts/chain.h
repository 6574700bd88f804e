// A known call chain through the C library, in a file of its own so that the
// range of each function is known:
//
//   ChainOuter -> ChainFill -> rand
//              -> ChainSort -> qsort -> ChainCompare
#ifndef TICKWALK_TESTS_HOSTS_CHAIN_H_
#define TICKWALK_TESTS_HOSTS_CHAIN_H_

#ifdef __cplusplus
extern "C" {
#endif

void ChainBegin(void);
int ChainCompare(const void* a, const void* b);
int ChainSort(void* items, int count);
int ChainFill(void* items, int count);
// Calls `on_entry` with its own return address, then runs until `*stop` is set.
int ChainOuter(void (*on_entry)(void*), const volatile int* stop);
void ChainEnd(void);

#ifdef __cplusplus
}
#endif

#endif  // TICKWALK_TESTS_HOSTS_CHAIN_H_

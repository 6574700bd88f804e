#ifndef TICKWALK_TESTS_HOSTS_GUARDED_PAGES_H_
#define TICKWALK_TESTS_HOSTS_GUARDED_PAGES_H_

#include <cstddef>
#include <cstdint>

// Writable memory with an unreadable page on either side. Never freed.
uintptr_t* AllocateGuardedPages(size_t size);

#endif  // TICKWALK_TESTS_HOSTS_GUARDED_PAGES_H_

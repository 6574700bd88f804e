#ifndef TICKWALK_BASE_MEMORY_READER_H_
#define TICKWALK_BASE_MEMORY_READER_H_

#include <cstddef>
#include <cstdint>
#include <functional>

namespace tickwalk::internal {

// Copies up to `size` bytes of a process's memory, and returns how many.
using MemoryReader =
    std::function<size_t(uintptr_t from, void* to, size_t size)>;

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_MEMORY_READER_H_

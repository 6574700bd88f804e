// Advice to the system that changes only speed. Each is thread-safe, and may do
// nothing.
#ifndef TICKWALK_PLATFORM_HINTS_H_
#define TICKWALK_PLATFORM_HINTS_H_

#include <cstddef>
#include <cstdint>

namespace tickwalk::internal {

// For a block that is about to be filled from its start. In one of many
// megabytes, that then takes far fewer page faults.
void PreferHugePages(void* block, size_t size) noexcept;

// For whole pages, of which only scattered ones will be used.
void AvoidHugePages(void* block, size_t size) noexcept;

// Has the disk start on a part of a file that has just been written, so that
// the last flush has less to wait for.
void StartWritingToDisk(int file, uint64_t offset, uint64_t size) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_HINTS_H_

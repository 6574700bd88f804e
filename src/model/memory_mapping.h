#ifndef TICKWALK_MODEL_MEMORY_MAPPING_H_
#define TICKWALK_MODEL_MEMORY_MAPPING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"

namespace tickwalk::internal {

// Takes off what the kernel adds to the path of a file that was deleted.
inline std::string WithoutDeletedMark(std::string path) {
  constexpr std::string_view kMark = " (deleted)";
  if (path.ends_with(kMark)) path.resize(path.size() - kMark.size());
  return path;
}

// A line of /proc/PID/maps.
struct MemoryMapping {
  AddressRange range;
  uint64_t offset = 0;
  uint64_t device = 0;
  uint64_t inode = 0;  // 0 if no file is mapped.
  std::string path;
  std::string rights = {};  // As in "r-xp".

  bool is_of_same_file(const MemoryMapping& other) const {
    return inode == other.inode && device == other.device;
  }
  std::string plain_path() const { return WithoutDeletedMark(path); }
};

// Executable memory.
struct CodeMapping : MemoryMapping {
  // The lowest mapping of its file, and of the nearest files below and above
  // it. Each may tell where a module was loaded. They are known only from
  // /proc.
  std::optional<MemoryMapping> own_start = {};
  std::vector<MemoryMapping> neighbour_starts = {};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_MEMORY_MAPPING_H_

#ifndef TICKWALK_SRC_GUESTS_REPEATED_FRAMES_H_
#define TICKWALK_SRC_GUESTS_REPEATED_FRAMES_H_

#include <cstdint>

#include "base/hash.h"
#include "guests/guest_frames.h"

namespace tickwalk::internal {

// Recursion repeats frames, and naming one costs far more than copying its
// text. It serves one stack, since only its frames keep their addresses from
// being used again. Signal-safe.
class RepeatedFrames {
 public:
  // All that the text depends on. A frame leaves out a file that is the last.
  struct Key {
    uintptr_t function = 0;
    uintptr_t position = 0;
    uintptr_t last_file = 0;
    bool operator==(const Key&) const = default;
  };

  // False if the key is not known. Otherwise it also sets `last_file`.
  bool WriteAgain(const Key& key, GuestFrameWriter& out,
                  uintptr_t* last_file) noexcept {
    const Entry& entry = EntryOf(key);
    if (entry.size == 0 || entry.key != key ||
        !out.Repeat(entry.start, entry.size))
      return false;
    *last_file = entry.last_file;
    return true;
  }
  // The key's frames are all that `out` has got since it had the size `start`.
  void Remember(const Key& key, size_t start, const GuestFrameWriter& out,
                uintptr_t last_file) noexcept {
    EntryOf(key) = {key, last_file, static_cast<uint32_t>(start),
                    static_cast<uint32_t>(out.size() - start)};
  }

 private:
  struct Entry {
    Key key;
    uintptr_t last_file = 0;
    uint32_t start = 0;
    uint32_t size = 0;
  };

  Entry& EntryOf(const Key& key) {
    return entries_[MixHash(0, key.position) % std::size(entries_)];
  }

  Entry entries_[8];
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SRC_GUESTS_REPEATED_FRAMES_H_

#ifndef TICKWALK_SESSION_LOCATION_TABLE_H_
#define TICKWALK_SESSION_LOCATION_TABLE_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/hash.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

// Gives each address a location of its own. Every frame of every sample is
// looked up here with cold caches, so a search reads one slot and no pointer.
class LocationTable {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Slot {
    uint64_t owner = 0;  // A module or a process.
    uint64_t address = 0;
    uint32_t location = kNone;
  };

  // Appends an empty location if the address is new. If it throws, nothing is
  // added.
  uint32_t FindOrAppend(uint64_t owner, uint64_t address,
                        std::vector<ProfileData::Location>& locations) {
    if (2 * count_ >= slots_.size()) Grow();
    Slot& slot = Probe(slots_, owner, address);
    if (slot.location != kNone) return slot.location;
    locations.emplace_back();
    ++count_;
    slot = {owner, address, static_cast<uint32_t>(locations.size() - 1)};
    return slot.location;
  }

  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (const Slot& slot : slots_) {
      if (slot.location != kNone) visit(slot);
    }
  }

 private:
  static Slot& Probe(std::vector<Slot>& slots, uint64_t owner,
                     uint64_t address) {
    for (auto index = static_cast<size_t>(MixHash(MixHash(0, owner), address));;
         ++index) {
      Slot& slot = slots[index & (slots.size() - 1)];
      if (slot.location == kNone ||
          (slot.owner == owner && slot.address == address))
        return slot;
    }
  }
  void Grow() {
    std::vector<Slot> larger(std::max<size_t>(16, 2 * slots_.size()));
    ForEach([&](const Slot& slot) {
      Probe(larger, slot.owner, slot.address) = slot;
    });
    slots_ = std::move(larger);
  }

  std::vector<Slot> slots_;
  size_t count_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_LOCATION_TABLE_H_

#ifndef TICKWALK_RECORD_OUTSIDE_OUTSIDE_GUEST_H_
#define TICKWALK_RECORD_OUTSIDE_OUTSIDE_GUEST_H_

#include <memory>
#include <string>

#include "guests/guest.h"
#include "record/outside/memory_image.h"
#include "record/outside/module_store.h"

namespace tickwalk::internal {

bool HoldsAGuest(const ElfFile& file);

// The language runtime in a module of another process.
class OutsideGuest {
 public:
  explicit OutsideGuest(PlacedModule module) : module_(std::move(module)) {}

  const PlacedModule& module() const { return module_; }
  // As GuestFrameWriter writes them. Unless the thread `is_still`, it only says
  // why there are none.
  std::string ReadFrames(const MemoryReader& read, const NativeStack& stack,
                         bool is_still);

 private:
  const PlacedModule module_;
  std::unique_ptr<Guest> guest_;  // Made once the module's data is there too.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_OUTSIDE_OUTSIDE_GUEST_H_

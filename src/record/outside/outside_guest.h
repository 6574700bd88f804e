#ifndef TICKWALK_RECORD_OUTSIDE_OUTSIDE_GUEST_H_
#define TICKWALK_RECORD_OUTSIDE_OUTSIDE_GUEST_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "guests/guest.h"
#include "record/outside/memory_image.h"
#include "record/outside/module_store.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {

// Null if the file holds none.
const GuestRuntime* GuestRuntimeIn(const ElfFile& file);

// The language runtime in a module of another process. Its frames come as
// GuestFrameWriter writes them.
class OutsideGuest {
 public:
  // One look at a thread that stands still.
  class Visit final : private GuestMemory, public RuntimeCode {
   public:
    Visit(OutsideGuest& owner, const AddressSpace& space,
          const MemoryReader& read);

    std::string ReadFrames(const NativeStack& stack);
    bool Holds(uintptr_t address, bool is_in_file) noexcept override;
    std::optional<RuntimeStep> StepOut(const Frame& frame, bool is_innermost,
                                       StackReader& stack) noexcept override;

   private:
    bool Copy(uintptr_t from, void* to, size_t size) noexcept override;

    OutsideGuest& owner_;
    const MemoryReader& read_;
    // The bound keeps damaged lists from holding a thread for long.
    int copies_left_ = 200'000;
  };

  explicit OutsideGuest(PlacedModule module) : module_(std::move(module)) {}

  const PlacedModule& module() const { return module_; }
  // For a thread that has run on since its frames were walked.
  std::string ExplainMissingFrames(std::span<void*> frames) const;

 private:
  // A guest is read a few bytes at a time, so a visit keeps what it has copied.
  struct Block {
    uintptr_t address = 0;
    char bytes[1024];
  };

  const PlacedModule module_;
  std::unique_ptr<Guest> guest_;
  uint64_t visits_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_OUTSIDE_OUTSIDE_GUEST_H_

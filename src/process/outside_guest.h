#ifndef TICKWALK_PROCESS_OUTSIDE_GUEST_H_
#define TICKWALK_PROCESS_OUTSIDE_GUEST_H_

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "guests/guest.h"
#include "process/memory_image.h"
#include "process/module_store.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {

// The numbers of the runtimes that the file holds.
std::vector<size_t> RuntimesIn(const ElfFile& file);

// The language runtimes in another process. Their frames come as
// GuestFrameWriter writes them. A forked child's copy shares what has been read
// of each.
class OutsideGuests {
 public:
  // One look at a thread that stands still.
  class Visit final : private GuestMemory, public RuntimeCode {
   public:
    Visit(OutsideGuests& owner, const AddressSpace& space,
          const MemoryReader& read);

    std::string ReadFrames(const NativeStack& stack);
    bool Holds(uintptr_t address, bool is_in_file) noexcept override;
    std::optional<RuntimeStep> StepOut(const Frame& frame, bool is_innermost,
                                       StackReader& stack) noexcept override;

   private:
    bool Copy(uintptr_t from, void* to, size_t size) noexcept override;

    OutsideGuests& owner_;
    GuestList guests_;
    const MemoryReader& read_;
    // The bound keeps damaged lists from holding a thread for long.
    int copies_left_ = 200'000;
  };

  void Add(const PlacedModule& module);
  bool empty() const { return found_.empty(); }
  // For a thread that has run on since its frames were walked.
  std::string ExplainMissingFrames(std::span<void*> frames) const;

 private:
  // A guest is read a few bytes at a time, so a visit keeps what it has copied.
  struct Block {
    uintptr_t address = 0;
    char bytes[1024];
  };

  struct Found {
    PlacedModule module;
    std::unique_ptr<Guest> guest = nullptr;
    uint64_t visits = 0;
  };

  std::map<size_t, std::shared_ptr<Found>> found_;  // By the runtime's number.
  std::vector<Block> blocks_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_OUTSIDE_GUEST_H_

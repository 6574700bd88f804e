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
#include "process/page_copies.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {

// The numbers of the runtimes that the file holds.
std::vector<size_t> RuntimesIn(const ElfFile& file);

// The language runtimes in another process. Their frames come as
// GuestFrameWriter writes them. A forked child's copy shares what has been read
// of each.
class OutsideGuests {
 public:
  // One look at a thread.
  class Visit final : private GuestMemory, public RuntimeCode {
   public:
    Visit(const OutsideGuests& owner, const CopiedStack& stack,
          PageCopies& pages);

    // Only for a thread that stands still.
    std::string ReadFrames(const NativeStack& stack, std::span<char> room);
    bool Holds(uintptr_t address, bool is_in_file) noexcept override;
    std::optional<RuntimeStep> StepOut(const Frame& frame, bool is_innermost,
                                       StackReader& stack) noexcept override;

   private:
    friend class OutsideGuests;
    bool Copy(uintptr_t from, void* to, size_t size) noexcept override;

    GuestList guests_;
    const CopiedStack stack_;
    PageCopies& pages_;
    // The bound keeps damaged lists from holding a thread for long.
    int copies_left_ = 200'000;
  };

  void Add(const PlacedModule& module);
  GuestList List() const;
  bool empty() const { return found_.empty(); }
  // Whether one has not been opened, or had a problem.
  bool wants_opening() const;
  // Returns whether that changed anything.
  bool Open(const AddressSpace& space, const MemoryReader& read);
  // Whether there is one whose frames can be read.
  bool has_readable() const;
  // From now on, no copy's Open changes this one.
  void Unshare();

  // In place of ReadFrames, for a thread that may have run since its tick.
  // Empty if the stack has no frames of a guest.
  std::string MarkMissingFrames(const NativeStack& stack) const;

 private:
  struct Found {
    bool is_readable() const { return guest && guest->problem().empty(); }

    PlacedModule module;
    std::shared_ptr<Guest> guest = nullptr;
    uint64_t calls_of_open = 0;
    bool is_hidden = false;  // This user may not read the process's memory.
  };

  // By the runtime's number and its file.
  std::map<std::pair<size_t, const StoredModule*>, std::shared_ptr<Found>>
      found_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_OUTSIDE_GUEST_H_

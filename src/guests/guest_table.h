// A language that is compiled ahead of time, and whose programs have their own
// table of functions in place of symbols and unwind tables. None of this is
// signal-safe or thread-safe.
#ifndef TICKWALK_GUESTS_GUEST_TABLE_H_
#define TICKWALK_GUESTS_GUEST_TABLE_H_

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/source_frame.h"
#include "guests/runtimes.h"
#include "unwind/snapshot.h"

namespace tickwalk::internal {

// A module's file. Addresses are the file's own.
class GuestFile {
 public:
  struct Section {
    uint64_t address = 0;
    std::string_view bytes;  // Empty if there is no such section.
  };

  virtual size_t pointer_size() const = 0;
  virtual bool HasSection(std::string_view name) const = 0;
  virtual Section FindSection(std::string_view name) const = 0;
  // Up to the end of the segment at most.
  virtual std::string_view BytesAt(uint64_t address, uint64_t size) const = 0;

 protected:
  ~GuestFile() = default;
};

// A walk that is under way, as a table sees it.
class TableWalk {
 public:
  struct PlacedTable {
    const GuestTable* table = nullptr;
    uintptr_t bias = 0;  // Added to the file's addresses.
  };

  explicit TableWalk(const Snapshot& of)
      : snapshot(of), stack(of.stack), frame(Frame::From(of.registers, true)) {}

  // The table is null if none covers `pc`.
  virtual PlacedTable TableAt(uintptr_t pc) const = 0;
  // False if there is no room.
  virtual bool Add(uintptr_t pc) = 0;
  virtual std::span<void* const> added() const = 0;
  virtual size_t max_frames() const = 0;

  const Snapshot& snapshot;
  StackReader stack;
  Frame frame;  // The next to be added.
  bool has_guessed = false;
  bool has_left_copy = false;  // The frame is then in the process's memory.

 protected:
  ~TableWalk() = default;
};

// Addresses are the file's own. Any bytes are safe input.
class GuestTable {
 public:
  virtual ~GuestTable() = default;

  virtual bool Covers(uint64_t address) const = 0;
  // Inlined functions first. Empty if no function is there.
  virtual std::vector<SourceFrame> Describe(uint64_t address) const = 0;
  // Whether Describe has met an entry that it could not read.
  virtual bool has_misread() const = 0;
  // Adds the walk's frame, which this table covers, and moves on to a caller.
  // Unset if the walk goes on.
  virtual std::optional<WalkEnd> Step(TableWalk& walk) const = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_GUEST_TABLE_H_

// Reads the entries of .debug_info, in DWARF versions 2 to 5, as far as names
// need them. Any bytes are safe input.
//
// tickwalk reads DWARF itself because it does so inside its host: libdw ends
// the process, or crashes, when one of its allocations fails.
#ifndef TICKWALK_SYMBOLS_ELF_DWARF_UNIT_H_
#define TICKWALK_SYMBOLS_ELF_DWARF_UNIT_H_

#include <cstdint>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "base/byte_cursor.h"

namespace tickwalk::internal {

class ElfFile;

struct DwarfSections {
  // `info`, `str`, `line` and `line_str` can be huge, so each part of those
  // must pass through this before it is read.
  std::string_view Load(std::string_view part) const;
  std::string_view TextAt(std::string_view section, uint64_t offset) const;

  std::string_view info, abbrev, str, str_offsets, addr, ranges, rnglists, line,
      line_str;
  const ElfFile* file = nullptr;  // Null if all is in memory.
};

// An attribute as it is stored. Its unit tells what the number refers to.
struct DwarfValue {
  uint64_t number = 0;
  uint32_t form = 0;  // 0 if the attribute is absent.

  explicit operator bool() const { return form != 0; }
};

// One debugging information entry, with the attributes that matter here.
struct DwarfEntry {
  enum Attribute : uint8_t {
    kName,
    kLinkageName,
    kOrigin,  // The entry that this one is an instance or a definition of.
    kLowPc,
    kHighPc,
    kRanges,
    kCallFile,
    kCallLine,
    kLineTable,
    kFolder,
    kSplitName,
    kSplitId,
    kAddressBase,
    kStringsBase,
    kRangeListsBase,
    kSplitRangesBase,
    kIgnored,
  };

  const DwarfValue& operator[](Attribute attribute) const {
    return values[attribute];
  }

  uint32_t tag = 0;  // 0 ends a list of children.
  bool has_children = false;
  DwarfValue values[kIgnored + 1];
};

// The sizes that a unit, or a line table, gives to its forms.
struct DwarfEncoding {
  // Reads the length that heads a unit, and returns where the unit ends.
  uint64_t ReadLength(ByteCursor& in);
  DwarfValue ReadValue(ByteCursor& in, uint64_t form) const;

  uint16_t version = 0;
  uint8_t offset_size = 4;
  uint8_t address_size = 8;
};

class DwarfFile;

class DwarfUnit {
 public:
  using Range = std::pair<uint64_t, uint64_t>;
  struct Place {  // Of an entry.
    DwarfUnit* unit = nullptr;
    uint64_t offset = 0;
  };

  // Reads the header at the cursor and moves past the unit.
  DwarfUnit(DwarfFile& file, ByteCursor& in);

  const DwarfFile& file() const { return file_; }
  const DwarfEncoding& encoding() const { return encoding_; }
  uint64_t begin() const { return begin_; }
  uint64_t first_entry() const { return first_entry_; }
  const DwarfEntry& root() const { return root_; }
  // Joins a skeleton unit to the unit in its .dwo file. 0 if it has none.
  uint64_t split_id() const { return split_id_; }
  // A split unit has its addresses in the file of its skeleton.
  void JoinSkeleton(const DwarfUnit& skeleton);

  ByteCursor CursorAt(uint64_t offset) const;
  // False at the end of the unit, or if it is damaged.
  bool ReadEntry(ByteCursor& in, DwarfEntry* entry);

  std::string_view Text(const DwarfValue& value) const;
  Place Follow(const DwarfValue& reference);
  // The entry's code, without any that the linker discarded.
  std::vector<Range> CodeOf(const DwarfEntry& entry) const;

 private:
  struct Abbreviation {
    struct Field {
      DwarfEntry::Attribute attribute;
      uint32_t form;
      int64_t constant;
    };
    uint64_t code;
    uint32_t tag;
    bool has_children;
    std::vector<Field> fields;
  };

  const Abbreviation* FindAbbreviation(uint64_t code);
  uint64_t AddressAtIndex(uint64_t index) const;
  uint64_t Address(const DwarfValue& value) const;
  bool IsDiscarded(uint64_t address) const;
  void ReadOldRanges(uint64_t offset, std::vector<Range>& ranges) const;
  void ReadRangeList(uint64_t offset, std::vector<Range>& ranges) const;

  DwarfFile& file_;
  const DwarfUnit* skeleton_ = this;
  DwarfEncoding encoding_;
  uint64_t begin_ = 0;
  uint64_t first_entry_ = 0;
  uint64_t end_ = 0;
  mutable bool is_loaded_ = false;
  uint64_t split_id_ = 0;
  uint64_t unread_abbreviations_ = 0;  // An offset in .debug_abbrev.
  std::vector<Abbreviation> abbreviations_;
  DwarfEntry root_;
};

// The units of one file, whose sections must outlive it.
class DwarfFile {
 public:
  // Code below `lowest_code` was discarded by the linker. `shared` holds what
  // dwz has moved out of this file, if anything.
  explicit DwarfFile(const DwarfSections& sections, uint64_t lowest_code = 0,
                     DwarfFile* shared = nullptr);
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;

  const DwarfSections& sections() const { return sections_; }
  uint64_t lowest_code() const { return lowest_code_; }
  DwarfFile* shared() const { return shared_; }
  std::deque<DwarfUnit>& units() { return units_; }
  DwarfUnit::Place PlaceAt(uint64_t offset);

 private:
  DwarfSections sections_;
  uint64_t lowest_code_;
  DwarfFile* shared_;
  std::deque<DwarfUnit> units_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_DWARF_UNIT_H_

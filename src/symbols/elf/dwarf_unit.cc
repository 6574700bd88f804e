#include "symbols/elf/dwarf_unit.h"

#include <algorithm>

#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {
namespace {

// DW_FORM_*
enum Form : uint32_t {
  kAddr = 0x01,
  kBlock2 = 0x03,
  kBlock4,
  kData2,
  kData4,
  kData8,
  kString,
  kBlock,
  kBlock1,
  kData1,
  kFlag,
  kSdata,
  kStrp,
  kUdata,
  kRefAddr,
  kRef1,
  kRef2,
  kRef4,
  kRef8,
  kRefUdata,
  kIndirect,
  kSecOffset,
  kExprloc,
  kFlagPresent,
  kStrx,
  kAddrx,
  kRefSup4,
  kStrpSup,
  kData16,
  kLineStrp,
  kRefSig8,
  kImplicitConst,
  kLoclistx,
  kRnglistx,
  kRefSup8,
  kStrx1,
  kStrx2,
  kStrx3,
  kStrx4,
  kAddrx1,
  kAddrx2,
  kAddrx3,
  kAddrx4,
  kGnuAddrIndex = 0x1f01,
  kGnuStrIndex,
  kGnuRefAlt = 0x1f20,
  kGnuStrpAlt,
};

bool IsAddressIndex(uint32_t form) {
  return form == kAddrx || form == kGnuAddrIndex ||
         (form >= kAddrx1 && form <= kAddrx4);
}

DwarfEntry::Attribute AttributeOf(uint64_t code) {
  constexpr std::pair<uint64_t, DwarfEntry::Attribute> kCodes[] = {
      {0x03, DwarfEntry::kName},
      {0x10, DwarfEntry::kLineTable},
      {0x11, DwarfEntry::kLowPc},
      {0x12, DwarfEntry::kHighPc},
      {0x1b, DwarfEntry::kFolder},
      {0x31, DwarfEntry::kOrigin},  // DW_AT_abstract_origin
      {0x47, DwarfEntry::kOrigin},  // DW_AT_specification
      {0x55, DwarfEntry::kRanges},
      {0x58, DwarfEntry::kCallFile},
      {0x59, DwarfEntry::kCallLine},
      {0x6e, DwarfEntry::kLinkageName},
      {0x72, DwarfEntry::kStringsBase},
      {0x73, DwarfEntry::kAddressBase},
      {0x74, DwarfEntry::kRangeListsBase},
      {0x76, DwarfEntry::kSplitName},
      // The same, as vendors had them before they became standard.
      {0x2007, DwarfEntry::kLinkageName},
      {0x2130, DwarfEntry::kSplitName},
      {0x2131, DwarfEntry::kSplitId},
      {0x2132, DwarfEntry::kSplitRangesBase},
      {0x2133, DwarfEntry::kAddressBase}};
  for (const auto& [known, attribute] : kCodes) {
    if (known == code) return attribute;
  }
  return DwarfEntry::kIgnored;
}

uint64_t ReadForm(ByteCursor& in, uint64_t form,
                  const DwarfEncoding& encoding) {
  switch (form) {
    case kFlagPresent:
    case kImplicitConst:
      return 0;
    case kData1:
    case kFlag:
    case kRef1:
    case kStrx1:
    case kAddrx1:
      return in.Read<uint8_t>();
    case kData2:
    case kRef2:
    case kStrx2:
    case kAddrx2:
      return in.Read<uint16_t>();
    case kStrx3:
    case kAddrx3:
      return in.ReadNumber(3);
    case kData4:
    case kRef4:
    case kRefSup4:
    case kStrx4:
    case kAddrx4:
      return in.Read<uint32_t>();
    case kData8:
    case kRef8:
    case kRefSig8:
    case kRefSup8:
      return in.Read<uint64_t>();
    case kAddr:
      return in.ReadNumber(encoding.address_size);
    case kRefAddr:
      return in.ReadNumber(encoding.version == 2 ? encoding.address_size
                                                 : encoding.offset_size);
    case kStrp:
    case kLineStrp:
    case kSecOffset:
    case kStrpSup:
    case kGnuRefAlt:
    case kGnuStrpAlt:
      return in.ReadNumber(encoding.offset_size);
    case kUdata:
    case kRefUdata:
    case kStrx:
    case kAddrx:
    case kLoclistx:
    case kRnglistx:
    case kGnuAddrIndex:
    case kGnuStrIndex:
      return in.ReadUleb128();
    case kSdata:
      return static_cast<uint64_t>(in.ReadSleb128());
    case kString: {  // Its number is where the text lies in memory.
      const std::string_view text = in.ReadTerminated();
      return ToAddress(text.data());
    }
    case kData16:
      return in.Skip(16).begin;
    case kBlock1:
      return in.Skip(in.Read<uint8_t>()).begin;
    case kBlock2:
      return in.Skip(in.Read<uint16_t>()).begin;
    case kBlock4:
      return in.Skip(in.Read<uint32_t>()).begin;
    case kBlock:
    case kExprloc:
      return in.Skip(in.ReadUleb128()).begin;
    default:
      in.Fail();
      return 0;
  }
}

// The offset of the abbreviation with this code, in the table at `offset`.
uint64_t SkipAbbreviationsBefore(std::string_view section, uint64_t offset,
                                 uint64_t code) {
  for (ByteCursor in(section, offset);; offset = in.position()) {
    const uint64_t next = in.ReadUleb128();
    if (next == code || next == 0) return offset;
    in.ReadUleb128();  // Its tag, and whether it has children.
    in.Skip(1);
    while (in.ReadUleb128() != 0) {
      if (in.ReadUleb128() == kImplicitConst) in.ReadSleb128();
    }
    in.Skip(1);
  }
}

}  // namespace

std::string_view DwarfSections::Load(std::string_view part) const {
  return file != nullptr ? file->Load(part) : part;
}

std::string_view DwarfSections::TextAt(std::string_view section,
                                       uint64_t offset) const {
  for (uint64_t size = 1024;; size *= 2) {
    const std::string_view part = Load(Slice(section, offset, size));
    if (part.size() < size || part.find('\0') != std::string_view::npos)
      return ByteCursor(part).ReadTerminated();
  }
}

uint64_t DwarfEncoding::ReadLength(ByteCursor& in) {
  uint64_t length = in.Read<uint32_t>();
  offset_size = length == UINT32_MAX ? 8 : 4;
  if (offset_size == 8) length = in.Read<uint64_t>();
  if (length > in.rest().size()) in.Fail();
  return in.ok() ? in.position() + length : 0;
}

DwarfValue DwarfEncoding::ReadValue(ByteCursor& in, uint64_t form) const {
  if (form == kIndirect) form = in.ReadUleb128();
  return {ReadForm(in, form, *this), static_cast<uint32_t>(form)};
}

DwarfUnit::DwarfUnit(DwarfFile& file, ByteCursor& in)
    : file_(file), begin_(in.position()) {
  // Enough for the header and the root, which is all that most units are asked.
  constexpr uint64_t kMaxRootSize = 16 << 10;
  file.sections().Load(Slice(file.sections().info, begin_, kMaxRootSize));
  end_ = encoding_.ReadLength(in);
  ByteCursor header(Slice(file.sections().info, 0, end_), in.position());
  in.Skip(end_ - in.position());
  encoding_.version = header.Read<uint16_t>();
  uint8_t type = 0;
  if (encoding_.version >= 5) {
    type = header.Read<uint8_t>();
    encoding_.address_size = header.Read<uint8_t>();
  }
  const uint64_t abbreviations = header.ReadNumber(encoding_.offset_size);
  if (encoding_.version < 5) encoding_.address_size = header.Read<uint8_t>();
  enum UnitType : uint8_t { kType = 2, kSkeleton = 4, kSplit, kSplitType };
  if (type == kSkeleton || type == kSplit) split_id_ = header.Read<uint64_t>();
  if (type == kType || type == kSplitType)
    header.Skip(8U + encoding_.offset_size);
  if (encoding_.version < 2 || encoding_.version > 5) header.Fail();
  first_entry_ = header.position();

  // Only the root's is needed, which GCC may put after many others.
  unread_abbreviations_ = SkipAbbreviationsBefore(
      file.sections().abbrev, abbreviations, ByteCursor(header).ReadUleb128());
  if (!ReadEntry(header, &root_)) root_ = {};
  if (root_[DwarfEntry::kSplitId])
    split_id_ = root_[DwarfEntry::kSplitId].number;
  // Most units are never looked at again, so do not keep their tables.
  abbreviations_ = std::vector<Abbreviation>();
  unread_abbreviations_ = abbreviations;
}

void DwarfUnit::JoinSkeleton(const DwarfUnit& skeleton) {
  skeleton_ = &skeleton;
  if (encoding_.version < 5) return;
  // Its own tables start right after their sections' headers.
  const uint64_t length_size = encoding_.offset_size == 8 ? 12 : 4;
  root_.values[DwarfEntry::kStringsBase].number = length_size + 4;
  root_.values[DwarfEntry::kRangeListsBase].number = length_size + 8;
}

ByteCursor DwarfUnit::CursorAt(uint64_t offset) const {
  const std::string_view info = Slice(file_.sections().info, 0, end_);
  if (!is_loaded_) file_.sections().Load(Slice(info, begin_));
  is_loaded_ = true;
  return ByteCursor(info, offset);
}

const DwarfUnit::Abbreviation* DwarfUnit::FindAbbreviation(uint64_t code) {
  // Compilers number them from 1, in order.
  if (code <= abbreviations_.size() &&
      abbreviations_[static_cast<size_t>(code - 1)].code == code)
    return &abbreviations_[static_cast<size_t>(code - 1)];
  for (const Abbreviation& known : abbreviations_) {
    if (known.code == code) return &known;
  }
  for (ByteCursor in(file_.sections().abbrev, unread_abbreviations_);;) {
    Abbreviation next = {in.ReadUleb128(),
                         static_cast<uint32_t>(in.ReadUleb128()),
                         in.Read<uint8_t>() != 0,
                         {}};
    if (next.code == 0) return nullptr;
    while (const uint64_t attribute = in.ReadUleb128()) {
      const auto form = static_cast<uint32_t>(in.ReadUleb128());
      next.fields.push_back({AttributeOf(attribute), form,
                             form == kImplicitConst ? in.ReadSleb128() : 0});
    }
    in.Skip(1);
    if (!in.ok()) return nullptr;
    abbreviations_.push_back(std::move(next));
    unread_abbreviations_ = in.position();
    if (abbreviations_.back().code == code) return &abbreviations_.back();
  }
}

bool DwarfUnit::ReadEntry(ByteCursor& in, DwarfEntry* entry) {
  *entry = {};
  const uint64_t code = in.ReadUleb128();
  if (code == 0) return in.ok();
  const Abbreviation* abbreviation = FindAbbreviation(code);
  if (abbreviation == nullptr) return false;
  entry->tag = abbreviation->tag;
  entry->has_children = abbreviation->has_children;
  for (const Abbreviation::Field& field : abbreviation->fields) {
    DwarfValue& value = entry->values[field.attribute];
    value = encoding_.ReadValue(in, field.form);
    value.number += static_cast<uint64_t>(field.constant);
  }
  return in.ok();
}

std::string_view DwarfUnit::Text(const DwarfValue& value) const {
  const DwarfSections& sections = file_.sections();
  switch (value.form) {
    case kString:
      return value.number != 0
                 ? ToPointer<const char>(static_cast<uintptr_t>(value.number))
                 : "";
    case kStrp:
      return sections.TextAt(sections.str, value.number);
    case kLineStrp:
      return sections.TextAt(sections.line_str, value.number);
    case kStrpSup:
    case kGnuStrpAlt:
      return file_.shared() != nullptr
                 ? file_.shared()->sections().TextAt(
                       file_.shared()->sections().str, value.number)
                 : "";
    case kStrx:
    case kStrx1:
    case kStrx2:
    case kStrx3:
    case kStrx4:
    case kGnuStrIndex: {
      ByteCursor in(sections.str_offsets,
                    root_[DwarfEntry::kStringsBase].number +
                        value.number * encoding_.offset_size);
      const uint64_t offset = in.ReadNumber(encoding_.offset_size);
      return in.ok() ? sections.TextAt(sections.str, offset) : "";
    }
    default:
      return {};
  }
}

DwarfUnit::Place DwarfUnit::Follow(const DwarfValue& reference) {
  const uint32_t form = reference.form;
  if (form >= kRef1 && form <= kRefUdata)
    return {this, begin_ + reference.number};
  if (form == kRefAddr) return file_.PlaceAt(reference.number);
  const bool is_shared =
      form == kGnuRefAlt || form == kRefSup4 || form == kRefSup8;
  return is_shared && file_.shared() != nullptr
             ? file_.shared()->PlaceAt(reference.number)
             : Place();
}

uint64_t DwarfUnit::AddressAtIndex(uint64_t index) const {
  return ByteCursor(skeleton_->file_.sections().addr,
                    skeleton_->root_[DwarfEntry::kAddressBase].number +
                        index * encoding_.address_size)
      .ReadNumber(encoding_.address_size);
}

uint64_t DwarfUnit::Address(const DwarfValue& value) const {
  return IsAddressIndex(value.form) ? AddressAtIndex(value.number)
                                    : value.number;
}

// Linkers move the code that they discard to the lowest or highest addresses.
bool DwarfUnit::IsDiscarded(uint64_t address) const {
  const uint64_t highest =
      encoding_.address_size == 8 ? UINT64_MAX : UINT32_MAX;
  return address < std::max<uint64_t>(skeleton_->file_.lowest_code(), 2) ||
         address >= highest - 1;
}

void DwarfUnit::ReadOldRanges(uint64_t offset,
                              std::vector<Range>& ranges) const {
  if (skeleton_ != this)
    offset += skeleton_->root_[DwarfEntry::kSplitRangesBase].number;
  const uint64_t sets_base =
      encoding_.address_size == 8 ? UINT64_MAX : UINT32_MAX;
  uint64_t base = skeleton_->Address(skeleton_->root_[DwarfEntry::kLowPc]);
  bool is_discarded = false;
  for (ByteCursor in(skeleton_->file_.sections().ranges, offset);;) {
    const uint64_t begin = in.ReadNumber(encoding_.address_size);
    const uint64_t end = in.ReadNumber(encoding_.address_size);
    if (begin == 0 && end == 0) return;
    if (begin == sets_base) {
      base = end;
      is_discarded = end != 0 && IsDiscarded(end);
    } else if (!is_discarded) {
      ranges.emplace_back(base + begin, base + end);
    }
  }
}

void DwarfUnit::ReadRangeList(uint64_t offset,
                              std::vector<Range>& ranges) const {
  enum Kind : uint8_t {  // DW_RLE_*
    kBaseIndex = 1,
    kIndexToIndex,
    kIndexAndLength,
    kOffsets,
    kBase,
    kStartToEnd,
    kStartAndLength
  };
  uint64_t base = skeleton_->Address(skeleton_->root_[DwarfEntry::kLowPc]);
  bool is_discarded = false;
  for (ByteCursor in(file_.sections().rnglists, offset);;) {
    const auto kind = in.Read<uint8_t>();
    if (kind < kBaseIndex || kind > kStartAndLength) return;
    const auto read_address = [&] {
      return kind < kOffsets    ? AddressAtIndex(in.ReadUleb128())
             : kind == kOffsets ? base + in.ReadUleb128()
                                : in.ReadNumber(encoding_.address_size);
    };
    const uint64_t first = read_address();
    if (kind == kBaseIndex || kind == kBase) {
      base = first;
      is_discarded = IsDiscarded(base);
      continue;
    }
    const bool has_length = kind == kIndexAndLength || kind == kStartAndLength;
    const uint64_t end = has_length ? first + in.ReadUleb128() : read_address();
    if (kind != kOffsets || !is_discarded) ranges.emplace_back(first, end);
  }
}

std::vector<DwarfUnit::Range> DwarfUnit::CodeOf(const DwarfEntry& entry) const {
  std::vector<Range> ranges;
  const DwarfValue& list = entry[DwarfEntry::kRanges];
  const DwarfValue& high = entry[DwarfEntry::kHighPc];
  if (list.form == kRnglistx) {
    const uint64_t table = root_[DwarfEntry::kRangeListsBase].number;
    ByteCursor in(file_.sections().rnglists,
                  table + list.number * encoding_.offset_size);
    ReadRangeList(table + in.ReadNumber(encoding_.offset_size), ranges);
  } else if (list) {
    encoding_.version >= 5 ? ReadRangeList(list.number, ranges)
                           : ReadOldRanges(list.number, ranges);
  } else if (high) {
    const uint64_t low = Address(entry[DwarfEntry::kLowPc]);
    const bool is_length = high.form != kAddr && !IsAddressIndex(high.form);
    ranges.emplace_back(low, is_length ? low + high.number : Address(high));
  }
  std::erase_if(ranges, [this](const Range& range) {
    return range.first >= range.second || IsDiscarded(range.first);
  });
  return ranges;
}

DwarfFile::DwarfFile(const DwarfSections& sections, uint64_t lowest_code,
                     DwarfFile* shared)
    : sections_(sections), lowest_code_(lowest_code), shared_(shared) {
  for (ByteCursor in(sections.info); !in.AtEnd();) {
    // Nothing after a damaged header can be found.
    if (units_.emplace_back(*this, in).encoding().version == 0) break;
  }
}

DwarfUnit::Place DwarfFile::PlaceAt(uint64_t offset) {
  const auto after = std::partition_point(
      units_.begin(), units_.end(),
      [offset](const DwarfUnit& unit) { return unit.begin() <= offset; });
  return {after != units_.begin() ? &after[-1] : nullptr, offset};
}

}  // namespace tickwalk::internal

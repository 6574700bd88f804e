#include "dwarf/eh_frame.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

// DW_EH_PE_*: the low half is the value's form, the high half what it is from.
enum : uint8_t {
  kNativePointer = 0x00,
  kUleb128 = 0x01,
  kUdata2 = 0x02,
  kUdata4 = 0x03,
  kUdata8 = 0x04,
  kSleb128 = 0x09,
  kSdata2 = 0x0a,
  kSdata4 = 0x0b,
  kSdata8 = 0x0c,
  kFormMask = 0x0f,
  kFromHere = 0x10,
  kFromHeader = 0x30,
};

uint64_t ReadValue(ByteCursor& cursor, uint8_t encoding) {
  switch (encoding & kFormMask) {
    case kSdata4:
      return static_cast<uint64_t>(int64_t{cursor.Read<int32_t>()});
    case kNativePointer:
      return cursor.Read<uintptr_t>();
    case kUleb128:
      return cursor.ReadUleb128();
    case kUdata2:
      return cursor.Read<uint16_t>();
    case kUdata4:
      return cursor.Read<uint32_t>();
    case kUdata8:
    case kSdata8:
      return cursor.Read<uint64_t>();
    case kSleb128:
      return static_cast<uint64_t>(cursor.ReadSleb128());
    case kSdata2:
      return static_cast<uint64_t>(int64_t{cursor.Read<int16_t>()});
    default:
      cursor.Fail();
      return 0;
  }
}

// A cursor over the record's content, after its length.
ByteCursor OpenRecord(MemoryView& frames, uintptr_t address) {
  ByteCursor cursor(frames, {address, frames.range().end});
  uint64_t length = cursor.Read<uint32_t>();
  if (length == UINT32_MAX) length = cursor.Read<uint64_t>();
  ByteCursor content(frames, cursor.Skip(length));
  if (!cursor.ok() || length == 0) content.Fail();
  return content;
}

// Returns whether the function records carry augmentation data.
bool ReadCie(ByteCursor& cie, MemoryView& frames, Fde* fde) {
  const auto id = cie.Read<uint32_t>();
  const auto version = cie.Read<uint8_t>();
  if (id != 0 || (version != 1 && version != 3)) cie.Fail();
  uint64_t letters = 0;  // The augmentation string, first letter lowest.
  for (unsigned shift = 0; cie.ok(); shift += 8) {
    const auto letter = cie.Read<uint8_t>();
    if (letter == 0) break;
    shift < 64 ? static_cast<void>(letters |= uint64_t{letter} << shift)
               : cie.Fail();
  }
  fde->code_alignment = cie.ReadUleb128();
  fde->data_alignment = cie.ReadSleb128();
  fde->return_register = version == 1 ? cie.Read<uint8_t>() : cie.ReadUleb128();
  fde->pointer_encoding = kNativePointer;
  fde->is_signal_frame = false;
  if (letters == 0) return false;
  if ((letters & 0xff) != 'z') cie.Fail();

  ByteCursor data(frames, cie.Skip(cie.ReadUleb128()));
  while ((letters >>= 8) != 0) {
    switch (letters & 0xff) {
      case 'R':
        fde->pointer_encoding = data.Read<uint8_t>();
        break;
      case 'S':
        fde->is_signal_frame = true;
        break;
      case 'L':
        data.Skip(1);
        break;
      case 'P':
        ReadValue(data, data.Read<uint8_t>());
        break;
      case 'B':
      case 'G':
        break;  // AArch64's signing key and memory tags.
      default:
        data.Fail();
    }
  }
  if (!data.ok()) cie.Fail();
  return true;
}

// Skips records that it cannot read. Returns false if there were any.
template <typename Visitor>
bool ForEachFde(MemoryView& frames, AddressRange section, Visitor visit) {
  bool is_sound = true;
  for (uintptr_t address = section.begin; address < section.end;) {
    // A zero length ends one object's records, and others may follow.
    ByteCursor record = OpenRecord(frames, address);
    if (!record.ok() && frames.Read<uint32_t>(address) != 0U) return false;
    if (const bool is_function = record.Read<uint32_t>() != 0; is_function) {
      Fde fde;
      const bool is_read = ReadFde(frames, address, &fde);
      if (is_read && !fde.code.empty()) visit(address, fde);
      is_sound &= is_read;
    }
    address = record.rest().end;
  }
  return is_sound;
}

// Looks for the last function that starts at or before a pc.
template <typename Load>
class IndexSearch {
 public:
  IndexSearch(const FdeIndex& index, uintptr_t pc, Load load)
      : index_(index),
        wanted_(static_cast<intptr_t>(pc - index.base)),
        load_(load) {}

  size_t count() const { return index_.entries.size() / sizeof(Entry); }
  uintptr_t PlaceOf(size_t entry) const {
    return index_.entries.begin + std::min(entry, count() - 1) * sizeof(Entry);
  }
  bool IsAtOrBefore(size_t entry) const {
    return load_(PlaceOf(entry)) <= wanted_;
  }

  // Splits `length` entries in `kParts` at each round. The loops have a fixed
  // length, which spares a tick branches that it could not predict.
  template <size_t kParts>
  size_t Narrow(size_t first, size_t length) const {
    while (length > 1) {
      length = (length + kParts - 1) / kParts;
      size_t passed = 0;
      for (size_t part = 1; part < kParts; ++part)
        passed += IsAtOrBefore(first + part * length) ? 1U : 0U;
      first += passed * length;
    }
    return std::min(first, count() - 1);
  }

  uintptr_t RecordOf(size_t entry) const {
    return IsAtOrBefore(entry)
               ? Displace(index_.base,
                          load_(PlaceOf(entry) + offsetof(Entry, fde)))
               : 0;
  }

 private:
  using Entry = FdeIndex::Entry;

  const FdeIndex& index_;
  const intptr_t wanted_;
  const Load load_;
};

constexpr auto kLoadInPlace = [](uintptr_t address) {
  int32_t value = 0;
  std::memcpy(&value, ToPointer(address), sizeof value);
  return value;
};

}  // namespace

uintptr_t ReadEncodedPointer(ByteCursor& cursor, uint8_t encoding) noexcept {
  const uintptr_t here = cursor.position();
  const auto value = static_cast<uintptr_t>(ReadValue(cursor, encoding));
  if ((encoding & ~kFormMask) == kFromHere) return here + value;
  if ((encoding & ~kFormMask) != 0) cursor.Fail();
  return value;
}

bool ReadFde(MemoryView& frames, uintptr_t address, Fde* fde) noexcept {
  ByteCursor record = OpenRecord(frames, address);
  const uintptr_t here = record.position();
  const auto cie_distance = record.Read<uint32_t>();
  if (cie_distance == 0) return false;
  ByteCursor cie = OpenRecord(frames, here - cie_distance);
  const bool has_augmentation = ReadCie(cie, frames, fde);
  fde->initial_instructions = cie.rest();
  fde->code.begin = ReadEncodedPointer(record, fde->pointer_encoding);
  fde->code.end = fde->code.begin + static_cast<uintptr_t>(ReadValue(
                                        record, fde->pointer_encoding));
  if (has_augmentation) record.Skip(record.ReadUleb128());
  fde->instructions = record.rest();
  return cie.ok() && record.ok();
}

FdeIndex ReadFdeIndex(MemoryView& header, uintptr_t address) noexcept {
  ByteCursor cursor(header, {address, header.range().end});
  const auto version = cursor.Read<uint8_t>();
  const auto section_encoding = cursor.Read<uint8_t>();
  const auto count_encoding = cursor.Read<uint8_t>();
  const auto entry_encoding = cursor.Read<uint8_t>();
  ReadValue(cursor, section_encoding);
  const uint64_t count = ReadValue(cursor, count_encoding);
  if (version != 1 || entry_encoding != (kFromHeader | kSdata4) ||
      count > UINT32_MAX)
    return {};
  const AddressRange entries = cursor.Skip(count * sizeof(FdeIndex::Entry));
  return cursor.ok() ? FdeIndex{address, entries} : FdeIndex{};
}

uintptr_t SearchFdeIndex(MemoryView& entries, const FdeIndex& index,
                         uintptr_t pc) noexcept {
  // Each load may cost a system call.
  const IndexSearch search(index, pc, [&entries](uintptr_t address) {
    return entries.Read<int32_t>(address).value_or(INT32_MAX);
  });
  return search.count() != 0
             ? search.RecordOf(search.Narrow<2>(0, search.count()))
             : 0;
}

uintptr_t SearchFdeIndex(const FdeIndex& index, uintptr_t pc) noexcept {
  // The table is seldom in a cache, and these loads do not wait for each other.
  const IndexSearch search(index, pc, kLoadInPlace);
  return search.count() != 0
             ? search.RecordOf(search.Narrow<8>(0, search.count()))
             : 0;
}

TICKWALK_HOT uintptr_t SearchFdeIndex(const FdeIndex& index, uintptr_t pc,
                                      std::atomic<uint16_t>& hint) noexcept {
  constexpr size_t kUnit = 8;  // The entries in a cache line.
  constexpr size_t kNear = 64;
  const IndexSearch search(index, pc, kLoadInPlace);
  if (search.count() == 0) return 0;
  const size_t first = hint.load(std::memory_order_relaxed) * kUnit;
  for (size_t i = 0; i <= kNear; i += kUnit)
    TICKWALK_PREFETCH(ToPointer(search.PlaceOf(first + i)));
  const bool is_near =
      search.IsAtOrBefore(first) && !search.IsAtOrBefore(first + kNear);
  const size_t entry =
      search.Narrow<8>(is_near ? first : 0, is_near ? kNear : search.count());
  if (!is_near)
    hint.store(static_cast<uint16_t>(
                   (entry - std::min(entry, (kNear - kUnit) / 2)) / kUnit),
               std::memory_order_relaxed);
  return search.RecordOf(entry);
}

std::vector<FdeIndex::Entry> BuildFdeIndex(MemoryView& frames,
                                           AddressRange section) {
  std::vector<FdeIndex::Entry> entries;
  ForEachFde(frames, section, [&](uintptr_t address, const Fde& fde) {
    const auto function = static_cast<intptr_t>(fde.code.begin - section.begin);
    if (function != static_cast<int32_t>(function)) return;
    entries.push_back({static_cast<int32_t>(function),
                       static_cast<int32_t>(address - section.begin)});
  });
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return a.function < b.function;
  });
  return entries;
}

bool ReadAllFdes(MemoryView& frames, std::vector<Fde>* fdes) {
  return ForEachFde(frames, frames.range(), [fdes](uintptr_t, const Fde& fde) {
    fdes->push_back(fde);
  });
}

}  // namespace tickwalk::internal

#include "guests/go/table.h"

#include "base/byte_cursor.h"

namespace tickwalk::internal {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t kMagicOf118 = 0xfffffff0;
constexpr uint32_t kMagicOf120 = 0xfffffff1;

// The numbers of the 32-bit fields in a function's record.
enum Field { kName = 1, kSp = 4, kFile, kLine, kTableCount, kUnit, kStartLine };

uint32_t Word(std::string_view bytes, uint64_t index) {
  return StructAt<uint32_t>(bytes, 4 * index);
}

std::string_view TextAt(std::string_view bytes, uint64_t offset) {
  constexpr size_t kMaxLength = 4096;
  bytes = Slice(bytes, offset, kMaxLength);
  return bytes.substr(0, bytes.find('\0'));
}

struct Relocation {  // ELF's, for 64 bits.
  uint64_t address;
  uint64_t symbol_and_type;
  uint64_t value;
};

// In a position-independent program a pointer's value may be in its relocation
// alone.
std::optional<Relocation> FindRelocation(const GuestFile& file,
                                         const auto& is_wanted) {
  std::string_view all = file.FindSection(".rela.dyn").bytes;
  if (all.empty()) all = file.FindSection(".rela").bytes;
  for (size_t at = 0; at < all.size(); at += sizeof(Relocation)) {
    const auto relocation = StructAt<Relocation>(all, at);
    if (relocation.symbol_and_type >> 32 == 0 && is_wanted(relocation))
      return relocation;
  }
  return std::nullopt;
}

uint64_t PointerAt(const GuestFile& file, uint64_t address) {
  const auto relocation = FindRelocation(
      file, [address](const Relocation& it) { return it.address == address; });
  return relocation ? relocation->value
                    : ByteCursor(file.BytesAt(address, 8))
                          .ReadNumber(file.pointer_size());
}

// The runtime's description of the module starts with pointers to the table's
// header and to its names. Returns its address, or 0.
uint64_t FindModuleData(const GuestFile& file, uint64_t header,
                        uint64_t names) {
  const size_t size = file.pointer_size();
  const auto relocation = FindRelocation(
      file, [header](const Relocation& it) { return it.value == header; });
  if (relocation && PointerAt(file, relocation->address + size) == names)
    return relocation->address;
  for (const std::string_view name : {".go.module", ".noptrdata"}) {
    const GuestFile::Section section = file.FindSection(name);
    ByteCursor in(section.bytes);
    for (uint64_t last = 0, next = 0; !in.AtEnd(); last = next) {
      next = in.ReadNumber(size);
      if (last == header && next == names)
        return section.address + in.position() - 2 * size;
    }
  }
  return 0;
}

// The number of the word `gofunc` in runtime.moduledata. From Go 1.26 its place
// varies, but it points into the table, and the next word, `epclntab`, is the
// table's end.
size_t FindFunctionDataField(const GuestFile& file, uint64_t module,
                             uint64_t table, uint64_t table_end,
                             bool has_start_lines) {
  constexpr size_t kOf118 = 38;
  constexpr size_t kOf120 = 40;
  constexpr size_t kLastLookedAt = 63;
  if (!has_start_lines) return kOf118;
  for (size_t word = kOf120 + 1; word <= kLastLookedAt; ++word) {
    const auto at = [&](size_t number) {
      return PointerAt(file, module + number * file.pointer_size());
    };
    if (at(word) == table_end && at(word - 1) - table <= table_end - table)
      return word - 1;
  }
  return kOf120;
}

bool IsHeader(const GuestFile& file, std::string_view bytes) {
  const uint32_t magic = Word(bytes, 0);
  return (magic == kMagicOf118 || magic == kMagicOf120) &&
         StructAt<uint16_t>(bytes, 4) == 0 &&
         StructAt<uint8_t>(bytes, 7) == file.pointer_size();
}

}  // namespace

bool IsGoProgram(const GuestFile& file) {
  return file.HasSection(".note.go.buildid") ||
         file.HasSection(".go.buildinfo");
}

std::unique_ptr<GuestTable> GoTable::Read(const GuestFile& file) {
  GuestFile::Section section = file.FindSection(".gopclntab");
  if (section.bytes.empty())
    section = file.FindSection(".data.rel.ro.gopclntab");
  // A C linker may have joined it with other data.
  if (section.bytes.empty() && IsGoProgram(file))
    section = file.FindSection(".data.rel.ro");
  auto table = std::make_unique<GoTable>();
  int tries_left = 8;
  for (size_t at = 0; at < section.bytes.size() && tries_left > 0; at += 4) {
    if (!IsHeader(file, Slice(section.bytes, at))) continue;
    if (table->ReadHeader(file, section.address + at,
                          section.address + section.bytes.size()))
      return table;
    --tries_left;
  }
  return nullptr;
}

bool GoTable::ReadHeader(const GuestFile& file, uint64_t address,
                         uint64_t end) {
  const std::string_view bytes = file.BytesAt(address, UINT64_MAX);
  const size_t size = file.pointer_size();
  const auto field = [&](size_t index) {
    return ByteCursor(bytes, 8 + index * size).ReadNumber(size);
  };
  has_start_lines_ = Word(bytes, 0) == kMagicOf120;
  instruction_size_ = StructAt<uint8_t>(bytes, 6);
  function_count_ = field(0);
  names_ = Slice(bytes, field(3));
  files_of_units_ = Slice(bytes, field(4));
  files_ = Slice(bytes, field(5));
  values_ = Slice(bytes, field(6));
  functions_ = Slice(bytes, field(7));
  const uint64_t module = FindModuleData(file, address, address + field(3));
  if (module == 0 || function_count_ >= functions_.size() / 8) return false;
  constexpr size_t kTextField = 22;
  text_ = PointerAt(file, module + kTextField * size);
  function_data_ = file.BytesAt(
      PointerAt(file, module + FindFunctionDataField(file, module, address, end,
                                                     has_start_lines_) *
                                   size),
      UINT64_MAX);
  text_size_ = Word(functions_, 2 * function_count_);
  return true;
}

std::optional<GoTable::Function> GoTable::Find(uint64_t address) const {
  if (!Covers(address)) return std::nullopt;
  // Sorted pairs of a function's start and the place of its record.
  uint64_t after = 0;
  for (uint64_t high = function_count_; after < high;) {
    const uint64_t middle = after + (high - after) / 2;
    if (Word(functions_, 2 * middle) <= address - text_) {
      after = middle + 1;
    } else {
      high = middle;
    }
  }
  if (after == 0) return std::nullopt;
  const std::string_view record =
      Slice(functions_, Word(functions_, 2 * after - 1));
  const auto flags = StructAt<uint8_t>(record, record_size() - 3);
  return Function{.entry = text_ + Word(functions_, 2 * after - 2),
                  .name = TextAt(names_, Word(record, kName)),
                  .is_outermost = (flags & 1) != 0,
                  .switches_stack = (flags & 2) != 0,
                  .record = record};
}

// A table is a list of changes to the value, each with the length of code that
// it then holds for. Gives -1 if there is no value.
int32_t GoTable::ValueAt(uint32_t table, const Function& function,
                         uint64_t address) const {
  constexpr size_t kMaxTableSize = 1 << 20;
  ByteCursor in(table != 0 ? Slice(values_, table, kMaxTableSize) : ""sv);
  uint32_t value = UINT32_MAX;
  for (uint64_t end = function.entry; end <= address;) {
    const auto change = static_cast<uint32_t>(in.ReadUleb128());
    if (!in.ok() || (change == 0 && end != function.entry)) return -1;
    value += (change & 1) != 0 ? ~(change >> 1) : change >> 1;
    end += in.ReadUleb128() * instruction_size_;
  }
  return static_cast<int32_t>(value);
}

std::optional<uint32_t> GoTable::FrameSize(const Function& function,
                                           uint64_t address) const {
  const int32_t size = ValueAt(Word(function.record, kSp), function, address);
  return size >= 0 ? std::optional(static_cast<uint32_t>(size)) : std::nullopt;
}

// The record is followed by the places of its tables, then of its other data.
std::string_view GoTable::InlinedCalls(const Function& function) const {
  constexpr uint32_t kIndex = 3;
  if (StructAt<uint8_t>(function.record, record_size() - 1) <= kIndex)
    return {};
  const uint64_t first =
      record_size() / 4 + uint64_t{Word(function.record, kTableCount)};
  return Slice(function_data_, Word(function.record, first + kIndex));
}

std::vector<SourceFrame> GoTable::Describe(uint64_t address) const {
  const std::optional<Function> function = Find(address);
  if (!function) return {};
  const std::string_view record = function->record;
  const std::string_view calls = InlinedCalls(*function);
  const uint32_t call_table =
      Word(record, kTableCount) > 2 ? Word(record, record_size() / 4 + 2) : 0;
  std::vector<SourceFrame> frames;
  // An inlined call comes after the one that it lies in, so the walk ends.
  constexpr size_t kMaxDepth = 64;
  for (int32_t inner = INT32_MAX;;) {
    SourceFrame& frame = frames.emplace_back();
    if (const int32_t file = ValueAt(Word(record, kFile), *function, address);
        file >= 0)
      frame.file = TextAt(
          files_, Word(files_of_units_, uint64_t{Word(record, kUnit)} +
                                            static_cast<uint32_t>(file)));
    frame.line = static_cast<uint32_t>(
        std::max(ValueAt(Word(record, kLine), *function, address), 0));
    const int32_t index = ValueAt(call_table, *function, address);
    const uint64_t call =
        uint64_t{has_start_lines_ ? 4U : 5U} * static_cast<uint32_t>(index) +
        (has_start_lines_ ? 1 : 3);
    const uint32_t name = Word(calls, call);
    const bool is_name =
        name > 0 && name < names_.size() && names_[name - 1] == '\0';
    if (index >= 0 && (index >= inner || !is_name)) has_misread_ = true;
    if (index < 0 || index >= inner || !is_name || frames.size() == kMaxDepth) {
      frame.function = function->name;
      frame.start_line = has_start_lines_ ? Word(record, kStartLine) : 0;
      return frames;
    }
    frame.function = TextAt(names_, name);
    frame.start_line = has_start_lines_ ? Word(calls, call + 2) : 0;
    address = function->entry + Word(calls, call + 1);
    inner = index;
  }
}

}  // namespace tickwalk::internal

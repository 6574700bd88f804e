#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/byte_cursor.h"
#include "model/text.h"
#include "runtime/jit_dump_format.h"
#include "symbols/code_file_reader.h"

namespace tickwalk::internal {
namespace {

using jit_dump::RecordKind;

// What V8 puts in the header's reserved word.
constexpr uint32_t kV8Mark = 0xdeadbeef;
// V8 and LLVM add this to each line's address: it is the size of the ELF header
// that `perf inject` puts before the code.
constexpr uint64_t kElfHeaderSize = 64;

// V8 ends a function's name with its script, line and column.
std::string_view ScriptInName(std::string_view name) {
  for (int i = 0; i < 2; ++i) {
    const size_t colon = name.find_last_not_of("0123456789");
    if (colon == std::string_view::npos || colon + 1 == name.size() ||
        name[colon] != ':')
      return {};
    name = name.substr(0, colon);
  }
  const size_t space = std::min(name.find(" /"), name.rfind(' '));
  return space != std::string_view::npos ? name.substr(space + 1) : "";
}

struct LineEntry {
  uint64_t offset;  // From the start of the code.
  uint32_t line;
  std::string_view file;
};

// Node 20 writes freed memory in place of file names. That can hold zeros, so a
// name of V8's ends only where the next entry's address is seen.
std::vector<LineEntry> ReadLineEntries(std::string_view record, uint64_t start,
                                       uint64_t size, bool is_v8) {
  std::vector<LineEntry> entries;
  ByteCursor in(record);
  if (in.Read<uint64_t>() != start) return entries;
  for (auto count = in.Read<uint64_t>(); count > 0 && in.ok(); --count) {
    LineEntry entry = {in.Read<uint64_t>() - start, in.Read<uint32_t>(), {}};
    in.Skip(4);
    const uintptr_t name = in.position();
    in.ReadTerminated();
    while (is_v8 && count > 1 && in.ok() &&
           ByteCursor(in).Read<uint64_t>() - start - kElfHeaderSize > size)
      in.ReadTerminated();
    if (!in.ok()) break;
    entry.file = record.substr(name, in.position() - 1 - name);
    // This one byte stands for the file of the entry before.
    if (entry.file == "\xff" && !entries.empty())
      entry.file = entries.back().file;
    entries.push_back(entry);
  }
  return entries;
}

void AddLines(CodeDescription& code, const std::vector<LineEntry>& entries,
              uint64_t size, bool is_v8) {
  if (entries.empty()) return;
  // LLVM leaves no mark, but its first entry is always for the first
  // instruction. tickwalk's own table always ends at the end of the code.
  const bool is_shifted = is_v8 || (entries[0].offset == kElfHeaderSize &&
                                    entries.back().offset != size);
  const std::string_view script = is_v8 ? ScriptInName(code.name) : "";
  const auto is_text = [](std::string_view file) {
    return !file.empty() && Printable(file) == file;
  };
  code.file = !script.empty()            ? script
              : is_text(entries[0].file) ? entries[0].file
                                         : "";
  for (const LineEntry& entry : entries) {
    // A line of another file is an inlined function's, which has no name here.
    // Of a name that is garbage only the length can be compared.
    const bool is_own =
        entry.file == code.file ||
        (!is_text(entry.file) &&
         (entry.file.size() == code.file.size() || &entry == &entries.back() ||
          entry.file == entries[0].file));
    const uint64_t offset = entry.offset - (is_shifted ? kElfHeaderSize : 0);
    if (is_own && offset < size)
      code.positions.push_back({static_cast<uint32_t>(offset), entry.line});
  }
  std::stable_sort(
      code.positions.begin(), code.positions.end(),
      [](const auto& a, const auto& b) { return a.offset < b.offset; });
}

class JitDumpReader final : public CodeFileReader {
 public:
  using CodeFileReader::CodeFileReader;

  void Read(std::string_view more, TimePoint written_after) override {
    if (!fault_.empty()) return;  // The next record's start is unknown.
    unread_ += more;
    MemoryView memory({0, unread_.size()}, unread_.data());
    size_t used = 0;
    try {
      while (const size_t size = ReadItem(memory, used, written_after)) {
        used += size;
        offset_ += size;
      }
    } catch (const std::runtime_error& error) {
      fault_ = fmt::format("at offset {}: {}", offset_, error.what());
    }
    unread_.erase(0, used);
  }

  void Rewind() override {
    unread_.clear();
    offset_ = 0;
  }

 private:
  static constexpr auto kSource = AddressMap::CodeSource::kEvents;
  static constexpr uint32_t kMaxRecordSize = 512 << 20;

  // The header or a record. Returns its size, or 0 if not all of it is here.
  size_t ReadItem(MemoryView& memory, size_t at, TimePoint written_after) {
    const bool is_header = offset_ == 0;
    const size_t least =
        is_header ? jit_dump::kHeaderSize : jit_dump::kRecordHeaderSize;
    if (unread_.size() - at < least) return 0;
    const uint32_t first = *memory.Read<uint32_t>(at);
    const uint32_t size = *memory.Read<uint32_t>(at + (is_header ? 8 : 4));
    if (is_header && first != jit_dump::kMagic)
      throw std::runtime_error("it is not a jitdump");
    if (size < least || size > kMaxRecordSize)
      throw std::runtime_error("a record's size is too small, or over 512 MiB");
    if (unread_.size() - at < size) return 0;
    if (is_header) {
      is_v8_ = memory.Read<uint32_t>(at + 16) == kV8Mark;
      has_times_ =
          (*memory.Read<uint64_t>(at + 32) & jit_dump::kCounterTimes) == 0;
      return size;
    }
    ByteCursor in(memory, {at + 8, at + size});
    const TimePoint time(Nanos(in.Read<int64_t>()));
    ReadRecord(RecordKind{first}, in, has_times_ ? time : written_after);
    if (!in.ok())
      throw std::runtime_error("a record is shorter than its content");
    return size;
  }

  void ReadRecord(RecordKind kind, ByteCursor& in, TimePoint time) {
    if (kind == RecordKind::kDebugInfo)
      debug_record_.assign(unread_, in.position(), in.rest().size());
    if (kind == RecordKind::kUnwindingInfo) ReadUnwindingInfo(in);
    if (kind != RecordKind::kLoad && kind != RecordKind::kMove) return;
    in.Skip(16);  // The process id, the thread id and a copy of the address.
    const auto old_start = in.Read<uint64_t>();
    const uint64_t start =
        kind == RecordKind::kMove ? in.Read<uint64_t>() : old_start;
    const auto size = in.Read<uint64_t>();
    in.Skip(8);
    std::shared_ptr<const CodeDescription> code;
    if (kind == RecordKind::kLoad) {
      code = Describe(in.ReadTerminated(), start, size);
    } else if (const AddressMap::Entry* moved =
                   map_.FindCode(kSource, static_cast<uintptr_t>(old_start),
                                 TimePoint::max())) {
      code = moved->code;
    }
    if (!in.ok() || !code) return;
    map_.AddCode(kSource, start, size,
                 {.range = {}, .since = time, .code = code});
    if (on_code && size != 0)
      on_code(
          {static_cast<uintptr_t>(start), static_cast<uintptr_t>(start + size)},
          *code);
  }

  // The specification puts the index first. Writers follow perf, and put it
  // last.
  void ReadUnwindingInfo(ByteCursor& in) {
    const auto size = in.Read<uint64_t>();
    const auto index_size = in.Read<uint64_t>();
    in.Skip(8);
    eh_frame_.clear();
    if (!in.ok() || index_size > size || size > in.rest().size()) return;
    const char* first = unread_.data() + in.position();
    eh_frame_.assign(first, first + (size - index_size));
  }

  std::shared_ptr<const CodeDescription> Describe(std::string_view name,
                                                  uint64_t start,
                                                  uint64_t size) {
    auto code = std::make_shared<CodeDescription>();
    code->name = name;
    AddLines(*code, ReadLineEntries(debug_record_, start, size, is_v8_), size,
             is_v8_);
    debug_record_.clear();
    code->eh_frame = std::exchange(eh_frame_, {});
    return code;
  }

  std::string unread_;
  uint64_t offset_ = 0;
  bool has_times_ = true;
  bool is_v8_ = false;
  // These come before the code that they are for.
  std::string debug_record_;
  std::vector<uint8_t> eh_frame_;
};

}  // namespace

std::unique_ptr<CodeFileReader> MakeJitDumpReader(AddressMap& map) {
  return std::make_unique<JitDumpReader>(map);
}

}  // namespace tickwalk::internal

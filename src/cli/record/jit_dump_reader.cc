#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/byte_cursor.h"
#include "cli/record/code_file_reader.h"
#include "runtime/jit_dump_format.h"

namespace tickwalk::internal {
namespace {

using jit_dump::RecordKind;

std::string ReadTerminated(ByteCursor& in) {
  std::string text;
  for (char letter = 0; (letter = in.Read<char>()) != '\0';) text += letter;
  return text;
}

class JitDumpReader final : public CodeFileReader {
 public:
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

 private:
  static constexpr uint32_t kMaxRecordSize = 512 << 20;

  struct Line {
    uint64_t address;
    uint32_t number;
  };
  struct DebugInfo {  // It comes before its code.
    uint64_t start = 0;
    std::string file;
    std::vector<Line> lines;
  };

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
    if (kind == RecordKind::kDebugInfo) return ReadDebugInfo(in);
    if (kind != RecordKind::kLoad && kind != RecordKind::kMove) return;
    in.Skip(16);  // The process, the thread, and the address once more.
    const auto old_start = in.Read<uint64_t>();
    const uint64_t start =
        kind == RecordKind::kMove ? in.Read<uint64_t>() : old_start;
    const auto size = in.Read<uint64_t>();
    in.Skip(8);
    std::shared_ptr<const CodeDescription> code;
    if (kind == RecordKind::kLoad) {
      code = Describe(ReadTerminated(in), start, size);
    } else if (const CodeHistory::Piece* moved = history_.Find(
                   static_cast<uintptr_t>(old_start), TimePoint::max())) {
      code = moved->code;
    }
    if (in.ok() && code) history_.Add(start, size, time, std::move(code));
  }

  void ReadDebugInfo(ByteCursor& in) {
    debug_ = {in.Read<uint64_t>(), {}, {}};
    for (auto count = in.Read<uint64_t>(); count > 0 && in.ok(); --count) {
      const Line line = {in.Read<uint64_t>(), in.Read<uint32_t>()};
      in.Skip(4);
      const std::string file = ReadTerminated(in);
      if (debug_.lines.empty()) debug_.file = file;
      // A line of another file is an inlined function's, which has no name
      // here.
      if (file == debug_.file || file == "\xff") debug_.lines.push_back(line);
    }
  }

  std::shared_ptr<const CodeDescription> Describe(std::string name,
                                                  uint64_t start,
                                                  uint64_t size) {
    auto code = std::make_shared<CodeDescription>();
    code->name = std::move(name);
    const DebugInfo debug = std::exchange(debug_, {});
    if (debug.start != start) return code;
    code->file = debug.file;
    for (const Line& line : debug.lines) {
      if (line.address - start < size)
        code->positions.push_back(
            {static_cast<uint32_t>(line.address - start), line.number});
    }
    std::stable_sort(
        code->positions.begin(), code->positions.end(),
        [](const auto& a, const auto& b) { return a.offset < b.offset; });
    return code;
  }

  std::string unread_;
  uint64_t offset_ = 0;
  bool has_times_ = true;
  DebugInfo debug_;
};

}  // namespace

std::unique_ptr<CodeFileReader> MakeJitDumpReader() {
  return std::make_unique<JitDumpReader>();
}

}  // namespace tickwalk::internal

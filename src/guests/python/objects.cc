#include "guests/python/objects.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

// Reads `co_linetable` a byte at a time. Only an entry's first byte has its top
// bit set. It holds the entry's form, and how many instructions that covers.
class LineTableReader {
 public:
  LineTableReader(int64_t first_line, uintptr_t index)
      : line_(first_line), index_(index) {}

  // False once the wanted instruction's entry has been read.
  bool Take(uint8_t byte) {
    if ((byte & 0x80) == 0) {
      if (is_in_change_) TakeChange(byte);
      return true;
    }
    if (covered_ > index_) return false;
    covered_ += (byte & 7U) + 1;
    // Forms 10 to 12 move on by 0 to 2 lines, and 13 and 14 by a number that
    // follows. The others stay on the line.
    const int form = byte >> 3 & 15;
    if (form >= 10 && form <= 12) line_ += form - 10;
    is_in_change_ = form == 13 || form == 14;
    change_ = 0;
    shift_ = 0;
    return true;
  }
  int64_t line() const { return line_; }

 private:
  // Six bits a byte, lowest first. The number's lowest bit is its sign.
  void TakeChange(uint8_t byte) {
    change_ |= int64_t{byte & 0x3f} << shift_;
    shift_ += 6;
    is_in_change_ = (byte & 0x40) != 0 && shift_ < 36;
    if (!is_in_change_)
      line_ += (change_ & 1) != 0 ? -(change_ / 2) : change_ / 2;
  }

  int64_t line_;
  const uintptr_t index_;
  uintptr_t covered_ = 0;
  int64_t change_ = 0;
  int shift_ = 0;
  bool is_in_change_ = false;
};

}  // namespace

// By its size and not its address, since a program may have its own copy of
// PyCode_Type.
bool PythonObjects::IsCodeType(uintptr_t type) {
  uintptr_t size = 0;
  if (type != code_type_ &&
      memory_.CopyHeld(type + layout_.type_basic_size, &size, sizeof size) &&
      size == layout_.code_instructions)
    code_type_ = type;
  return type != 0 && type == code_type_;
}

int64_t PythonObjects::LineAt(uintptr_t table, int64_t first_line,
                              uintptr_t index) {
  constexpr size_t kMaxTable = 64 << 10;
  size_t size = 0;
  if (!memory_.CopyHeld(table + layout_.object_size, &size, sizeof size))
    return 0;
  LineTableReader reader(first_line, index);
  uint8_t piece[256];
  for (size_t done = 0; done < size; done += sizeof piece) {
    const size_t count = std::min(sizeof piece, size - done);
    if (done == kMaxTable ||
        !memory_.CopyHeld(table + layout_.bytes_data + done, piece, count))
      return 0;
    for (size_t i = 0; i < count; ++i) {
      if (!reader.Take(piece[i])) return reader.line();
    }
  }
  return reader.line();
}

void PythonObjects::WriteString(uintptr_t string) {
  GuestRecord<64> head = {};
  memory_.CopyHeld(string, head.bytes, layout_.ascii_data);
  const auto bits = [&head](uint32_t place) {
    return size_t{head.At<uint16_t>(place / 8)} >> place % 8;
  };
  const bool is_ascii = (bits(layout_.string_is_ascii) & 1) != 0;
  const size_t width = bits(layout_.string_width) & 7;
  const size_t size =
      (bits(layout_.string_is_compact) & 1) != 0 &&
              (width == 1 || width == 2 || width == 4)
          ? width * std::min<size_t>(head.At(layout_.string_length),
                                     GuestFrameWriter::kMaxText)
          : 0;
  const uintptr_t data =
      string + (is_ascii ? layout_.ascii_data : layout_.wide_data);
  if (size == 0) out_.AddUtf8("?");
  GuestRecord<128> piece;
  for (size_t done = 0; done < size; done += sizeof piece) {
    const size_t count = std::min(sizeof piece, size - done);
    if (!memory_.CopyHeld(data + done, piece.bytes, count)) break;
    if (is_ascii) out_.AddUtf8({piece.bytes, count});
    for (size_t at = 0; !is_ascii && at < count; at += width) {
      out_.AddCharacter(width == 1   ? piece.At<uint8_t>(at)
                        : width == 2 ? piece.At<uint16_t>(at)
                                     : piece.At<uint32_t>(at));
    }
  }
  out_.EndText();
}

bool PythonObjects::WriteFrame(uintptr_t code, uintptr_t instruction,
                               uint32_t copy_index) noexcept {
  const RepeatedFrames::Key key = {code, instruction, last_file_};
  if (repeated_.WriteAgain(key, out_, &last_file_)) return true;
  GuestRecord<256> head;
  if (!memory_.CopyHeld(code, head.bytes, layout_.code_instructions) ||
      !IsCodeType(head.At(layout_.object_type)))
    return false;
  const uintptr_t name = head.At(layout_.code_name);
  const uintptr_t file = head.At(layout_.code_file);
  // From 3.13 a hidden frame checks what `__init__` returns. Its file is its
  // name.
  if (name == file && layout_.minor_version >= 13) return true;

  const uintptr_t start =
      copy_index == 0
          ? code + layout_.code_instructions
          : memory_.ReadWord(head.At(layout_.code_copies) +
                             layout_.copies_entries + copy_index * kWordSize);
  // A frame that has yet to start points before its first instruction.
  const uintptr_t index = (instruction - start) / 2;
  int64_t line = head.At<int32_t>(layout_.code_first_line);
  if (index < head.At(layout_.object_size))
    line = LineAt(head.At(layout_.code_line_table), line, index);
  const size_t text_start = out_.size();
  out_.StartFrame(static_cast<uint32_t>(std::max<int64_t>(line, 0)));
  WriteString(name);
  file == last_file_ ? out_.EndText() : WriteString(file);
  last_file_ = file;
  repeated_.Remember(key, text_start, out_, file);
  return true;
}

}  // namespace tickwalk::internal

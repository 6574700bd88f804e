#include "guests/guest_frames.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/byte_cursor.h"
#include "guests/runtimes.h"

namespace tickwalk::internal {
namespace {

// The first byte of each entry.
constexpr char kRuntime = 'n';
constexpr char kFrame = 'f';
constexpr char kStub = 's';
constexpr char kPlace = 'p';
constexpr char kReplace = 'r';
constexpr char kHide = 'h';
constexpr char kCut = 'c';
constexpr char kProblem = 'e';

}  // namespace

void GuestFrameWriter::AddBytes(const void* bytes, size_t count) noexcept {
  count = std::min(count, room_.size() - size_);
  std::copy_n(static_cast<const char*>(bytes), count, room_.data() + size_);
  size_ += count;
}

void GuestFrameWriter::StartRuntime(size_t number) noexcept {
  AddIndex(kRuntime, number);
  runtime_start_ = size_;
}

void GuestFrameWriter::StartFrame(uint32_t line) noexcept {
  StartEntry(kFrame, line);
}

void GuestFrameWriter::StartEntry(char tag, uint32_t line) noexcept {
  AddBytes(&tag, 1);
  AddBytes(&line, sizeof line);
  text_start_ = size_;
}

// No library's encoder of UTF-8 is signal-safe.
void GuestFrameWriter::AddCharacter(char32_t character) noexcept {
  constexpr char32_t kReplacement = 0xfffd;
  const bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
  if (character == 0 || is_surrogate || character > 0x10ffff)
    character = kReplacement;
  const size_t count = character < 0x80      ? 1
                       : character < 0x800   ? 2
                       : character < 0x10000 ? 3
                                             : 4;
  constexpr uint8_t kLeads[] = {0, 0, 0xc0, 0xe0, 0xf0};
  uint8_t bytes[4];
  for (size_t i = count - 1; i > 0; --i, character >>= 6)
    bytes[i] = static_cast<uint8_t>(0x80 | (character & 0x3f));
  bytes[0] = static_cast<uint8_t>(kLeads[count] | character);
  if (size_ - text_start_ + count <= kMaxText) AddBytes(bytes, count);
}

void GuestFrameWriter::AddUtf8(std::string_view text) noexcept {
  AddBytes(text.data(), std::min({text.size(), text.find('\0'),
                                  kMaxText - (size_ - text_start_)}));
}

void GuestFrameWriter::AddUtf8(GuestReader reader, uintptr_t address,
                               size_t size) noexcept {
  size =
      std::min({size, kMaxText - (size_ - text_start_), room_.size() - size_});
  while (size != 0) {
    // What lies past the text's end may not be readable.
    const size_t count =
        std::min({size, size_t{64}, kMinPageSize - address % kMinPageSize});
    if (!reader.Copy(address, room_.data() + size_, count)) return;
    const size_t end = std::string_view(room_.data() + size_, count).find('\0');
    size_ += std::min(end, count);
    if (end < count) return;
    address += count;
    size -= count;
  }
}

void GuestFrameWriter::AddNumber(uint32_t number) noexcept {
  char digits[10];
  AddUtf8({digits, std::to_chars(digits, std::end(digits), number).ptr});
}

void GuestFrameWriter::EndText() noexcept {
  AddBytes("", 1);
  text_start_ = size_;
}

void GuestFrameWriter::AddStub(std::string_view name) noexcept {
  StartEntry(kStub, 0);
  AddUtf8("[");
  AddUtf8(name);
  AddUtf8("]");
  EndText();
  EndText();
}

bool GuestFrameWriter::Repeat(size_t start, size_t size) noexcept {
  if (room_.size() - size_ < size + kMaxFrame) return false;
  AddBytes(room_.data() + start, size);
  text_start_ = size_;
  return true;
}

void GuestFrameWriter::AddIndex(char tag, size_t native_index) noexcept {
  const auto index = static_cast<uint32_t>(native_index);
  AddBytes(&tag, 1);
  AddBytes(&index, sizeof index);
}

void GuestFrameWriter::Place(size_t native_index) noexcept {
  AddIndex(kPlace, native_index);
}

void GuestFrameWriter::Replace(size_t native_index) noexcept {
  AddIndex(kReplace, native_index);
}

void GuestFrameWriter::Hide(size_t native_index) noexcept {
  AddIndex(kHide, native_index);
}

void GuestFrameWriter::Cut() noexcept { AddBytes(&kCut, 1); }

void GuestFrameWriter::Explain(std::string_view runtime,
                               std::string_view problem) noexcept {
  AddBytes(&kProblem, 1);
  for (const std::string_view text : {runtime, problem}) {
    AddBytes(text.data(), text.size());
    EndText();
  }
}

void GuestStack::Read(std::string_view bytes) {
  frames.clear();
  replaced.clear();
  hidden.clear();
  is_cut = false;
  problem = {};
  size_t placed = 0;
  size_t least_index = 0;
  size_t number = 0;
  size_t runtime_start = 0;  // In `frames`.
  std::string_view file;
  for (ByteCursor in(bytes); !in.AtEnd() && !is_cut;) {
    const char tag = in.Read<char>();
    if (tag == kFrame || tag == kStub) {
      const auto line = in.Read<uint32_t>();
      Frame frame = {in.ReadTerminated(), in.ReadTerminated(), line, {}};
      if (!frame.file.empty()) file = frame.file;
      if (tag == kFrame) frame = {frame.function, file, line, number};
      frames.push_back(frame);
    } else if (tag == kRuntime) {
      number = in.Read<uint32_t>();
      is_cut = !in.ok() || number >= kRuntimeCount || placed < frames.size();
      if (is_cut) break;
      runtime_start = placed;
      least_index = 0;
    } else if (tag == kPlace || tag == kReplace) {
      const size_t index = in.Read<uint32_t>();
      is_cut = !in.ok() || index < least_index;
      if (is_cut) break;
      while (placed < frames.size()) frames[placed++].native_index = index;
      least_index = index;
      if (tag == kReplace) replaced.push_back(least_index++);
    } else if (tag == kHide) {
      hidden.push_back(in.Read<uint32_t>());
    } else if (tag == kProblem) {
      runtime = in.ReadTerminated();
      problem = in.ReadTerminated();
    } else {
      is_cut = true;
    }
  }
  is_cut |= placed < frames.size();
  frames.resize(placed);
  if (runtime_start != 0) {
    // Frames beyond one runtime's cut would pass for callers of those within
    // it.
    const size_t last = is_cut && placed > runtime_start
                            ? frames.back().native_index
                            : SIZE_MAX;
    std::erase_if(frames, [last](const Frame& frame) {
      return frame.native_index > last;
    });
    std::ranges::stable_sort(frames, {}, &Frame::native_index);
  }
  std::ranges::sort(replaced);
}

}  // namespace tickwalk::internal

#ifndef TICKWALK_GUESTS_RUBY_FRAME_CHAIN_H_
#define TICKWALK_GUESTS_RUBY_FRAME_CHAIN_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "guests/interpreter_runs.h"
#include "guests/ruby/layout.h"

namespace tickwalk::internal {

// One fiber's control frames, for WriteRuns. They lie in an array, innermost
// first. Signal-safe.
class RubyFrameChain {
 public:
  RubyFrameChain(const RubyLayout& layout, GuestReader reader,
                 uintptr_t context)
      : layout_(layout),
        reader_(reader),
        frame_(reader.Read(context + layout.context_frame)),
        end_(reader.Read(context + layout.context_stack) +
             kWordSize * reader.Read(context + layout.context_stack_words)) {}

  ChainLink Next(GuestFrameWriter& out) noexcept {
    using Kind = ChainLink::Kind;
    GuestRecord<64> frame;
    if (frame_ >= end_) return {};
    if (!reader_.Copy(std::exchange(frame_, frame_ + layout_.frame_size),
                      frame.bytes, layout_.frame_size))
      return {Kind::kDamaged};
    const uintptr_t flags = reader_.Read(frame.At(layout_.frame_environment));
    if ((flags & layout_.native_flag) != 0 ||
        (flags & layout_.kind_mask) == layout_.dummy_kind)
      return {Kind::kHidden};
    const bool ends_run = (flags & layout_.finish_flag) != 0;
    const uintptr_t body =
        reader_.Read(frame.At(layout_.frame_sequence) + layout_.sequence_body);
    const uintptr_t label = reader_.Read(body + layout_.label);
    const uintptr_t path = FirstOf(reader_.Read(body + layout_.path));
    if (!IsOfType(label, layout_.string_type) ||
        !IsOfType(path, layout_.string_type))
      return {Kind::kDamaged, ends_run};
    out.StartFrame(LineAt(body, frame.At(layout_.frame_pc)));
    WriteString(label, out);
    out.EndText();
    if (std::exchange(last_path_, path) != path) WriteString(path, out);
    out.EndText();
    return {Kind::kWritten, ends_run};
  }

 private:
  bool IsOfType(uintptr_t object, uint32_t type) const {
    return (reader_.Read(object) & layout_.type_mask) == type;
  }

  // A path may be a pair: as it was given, and absolute.
  uintptr_t FirstOf(uintptr_t path) const {
    if (!IsOfType(path, layout_.array_type)) return path;
    return reader_.Read((reader_.Read(path) & layout_.array_is_inside) != 0
                            ? path + layout_.array_items
                            : reader_.Read(path + layout_.array_pointer));
  }

  void WriteString(uintptr_t string, GuestFrameWriter& out) const {
    (reader_.Read(string) & layout_.string_is_outside) != 0
        ? out.AddUtf8(reader_, reader_.Read(string + layout_.string_pointer),
                      reader_.Read(string + layout_.string_length))
        : out.AddUtf8(reader_, string + layout_.string_text);
  }

  // Each word of code has a bit that says whether an entry of the line table
  // starts there. This counts those bits up to one word. The first words have
  // their counts outright, in 7 bits. Then each 512 have a count, seven more of
  // 9 bits, and the bits.
  uint64_t RankOf(uintptr_t table, uint64_t word) const {
    constexpr uint64_t kOutright = 54;
    constexpr uint64_t kInEachGroup = 9;
    constexpr uint64_t kBlockWords = 512;
    constexpr uint64_t kBlockSize = 2 + kBlockWords / 64;
    const auto at = [&](uint64_t index) {
      return reader_.Read<uint64_t>(
          table + static_cast<uintptr_t>(index * sizeof(uint64_t)));
    };
    if (word < kOutright)
      return at(word / kInEachGroup) >> (word % kInEachGroup * 7) & 0x7f;
    const uint64_t block = kOutright / kInEachGroup +
                           (word - kOutright) / kBlockWords * kBlockSize;
    const uint64_t bit = (word - kOutright) % kBlockWords;
    return (at(block) & UINT32_MAX) +
           (bit >= 64 ? at(block + 1) >> ((bit / 64 - 1) * 9) & 0x1ff : 0) +
           static_cast<uint64_t>(
               std::popcount(at(block + 2 + bit / 64) << (63 - bit % 64)));
  }

  // A frame that generated code has pushed has no pc of its own until it calls.
  uint32_t LineAt(uintptr_t body, uintptr_t pc) const {
    const uintptr_t word =
        (pc - reader_.Read(body + layout_.code)) / kWordSize - 1;
    const auto count = reader_.Read<uint32_t>(body + layout_.line_entry_count);
    const uint64_t rank =
        word >= reader_.Read<uint32_t>(body + layout_.code_words) ? 0
        : count == 1                                              ? 1
                     : RankOf(reader_.Read(body + layout_.line_ranks), word);
    return reader_.Read<uint32_t>(
        rank != 0 && rank <= count
            ? reader_.Read(body + layout_.line_entries) +
                  static_cast<uintptr_t>(rank - 1) * layout_.line_entry_size
            : body + layout_.first_line);
  }

  const RubyLayout& layout_;
  const GuestReader reader_;
  uintptr_t frame_;
  const uintptr_t end_;
  uintptr_t last_path_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_RUBY_FRAME_CHAIN_H_

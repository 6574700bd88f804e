#ifndef TICKWALK_GUESTS_NODE_HEAP_H_
#define TICKWALK_GUESTS_NODE_HEAP_H_

#include <cstdint>
#include <optional>

#include "guests/node/answer_cache.h"
#include "guests/node/layout.h"

namespace tickwalk::internal {

struct V8Object {
  static constexpr uintptr_t kNoType = UINTPTR_MAX;

  uintptr_t address = 0;  // 0 for a small integer, or what cannot be read.
  uintptr_t type = kNoType;

  explicit operator bool() const { return address != 0; }
  bool is_string() const { return type < 128; }
};

// The characters of a string, where they lie in one piece.
struct V8Characters {
  uintptr_t address = 0;
  uint32_t count = 0;
  uint32_t width = 1;  // In bytes.
};

// Reads V8's objects, even while the collector moves them. It frees the pages
// that it has emptied only once the thread has finished its part, so all that
// can be reached from an interrupted stack counts as held. Signal-safe.
class V8Heap {
 public:
  V8Heap(const V8Layout& layout, GuestReader reader, AnswerCache& answers,
         ThreadId thread)
      : layout_(layout), reader_(reader), answers_(answers), thread_(thread) {}
  // The same, for objects that may not be held.
  V8Heap Careful() const {
    return {layout_, reader_.With(GuestReader::Access::kAny), answers_,
            thread_};
  }

  static bool IsInteger(uintptr_t value) { return (value & 1) == 0; }
  static int32_t ToInteger(uintptr_t value) {
    return static_cast<int32_t>(value >> 32);
  }

  const V8Layout& layout() const { return layout_; }
  GuestReader reader() const { return reader_; }
  AnswerCache& answers() const { return answers_; }
  // V8 numbers scripts and optimised code, but each worker starts again.
  uint64_t IdentityOf(uintptr_t number) const {
    return MixHash(MixHash(0, thread_), number);
  }

  V8Object Load(uintptr_t value) const noexcept;
  uintptr_t Word(V8Object object, uintptr_t offset) const {
    return object ? reader_.Read(object.address + offset) : 0;
  }
  V8Object Field(V8Object object, uintptr_t offset) const {
    return Load(Word(object, offset));
  }
  // None if the array is too short.
  V8Object Element(V8Object array, uintptr_t index) const noexcept;
  // Empty unless it is an array of bytes.
  AddressRange Bytes(V8Object array) const noexcept;

  uint32_t LengthOf(V8Object string) const noexcept;
  std::optional<V8Characters> Characters(V8Object string) const noexcept;
  void WriteString(V8Object string, GuestFrameWriter& out) const noexcept;

 private:
  uint32_t CountOf(V8Object array) const;
  void WritePieces(V8Object string, int* pieces_left,
                   GuestFrameWriter& out) const;
  void WriteCharacters(V8Characters characters, GuestFrameWriter& out) const;

  const V8Layout& layout_;
  const GuestReader reader_;
  AnswerCache& answers_;
  const ThreadId thread_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_HEAP_H_

// A guest's frames travel in their sample as text. A runtime may free a
// function and use its address again at any time, so a name is right only if it
// is copied while the function is on the stack.
#ifndef TICKWALK_GUESTS_GUEST_FRAMES_H_
#define TICKWALK_GUESTS_GUEST_FRAMES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/compiler.h"
#include "guests/guest_memory.h"

namespace tickwalk::internal {

// The room for one stack's names.
constexpr size_t GuestFramesSize(size_t max_frames = 0) {
  return 40 * std::max<size_t>(max_frames, 512);
}

// All of it is signal-safe. Frames are written innermost first.
class GuestFrameWriter {
 public:
  static constexpr size_t kMaxText = 1000;  // In bytes. The rest is left out.

  explicit GuestFrameWriter(std::span<char> room) noexcept : room_(room) {}

  // Says whose frames follow. Each runtime's places rise from 0 again.
  void StartRuntime(size_t number) noexcept;

  // A frame is StartFrame, its function's name, EndText, its file and EndText.
  // An empty file stands for that of the frame before.
  void StartFrame(uint32_t line) noexcept;
  void AddCharacter(char32_t character) noexcept;
  void AddUtf8(std::string_view text) noexcept;
  // Up to `size` bytes of it from the guest's memory, or to the first 0.
  void AddUtf8(GuestReader reader, uintptr_t address,
               size_t size = kMaxText) noexcept;
  void AddNumber(uint32_t number) noexcept;
  void EndText() noexcept;
  // A whole frame of the runtime's own code. Its name is put in brackets.
  void AddStub(std::string_view name) noexcept;
  // Copies whole frames that were written before. False if that would fill it.
  bool Repeat(size_t start, size_t size) noexcept;

  // Says which native frame ran the frames since the last call.
  void Place(size_t native_index) noexcept;
  // The same, for frames that stand in place of that native one. There may be
  // none.
  void Replace(size_t native_index) noexcept;
  // Leaves a native frame out if it is in no module. It may come in any order.
  void Hide(size_t native_index) noexcept;
  // Says that frames are missing after those that have their place.
  void Cut() noexcept;
  // Says why there are no frames, and what to do.
  void Explain(std::string_view runtime, std::string_view problem) noexcept;

  // Whether there is no room for another frame. The other calls still work.
  bool is_full() const { return room_.size() - size_ < kMaxFrame; }
  size_t size() const { return size_; }
  // Room to work in, which a handler's stack lacks, until the next write.
  std::span<char> scratch() const { return room_.subspan(size_); }
  std::string_view WrittenSince(size_t size) const {
    return {room_.data() + size, size_ - size};
  }
  // Forgets all since it had that size.
  void Rewind(size_t size) { size_ = size; }
  // Forgets what this runtime has written.
  void Clear() { size_ = runtime_start_; }

 private:
  static constexpr size_t kMaxFrame = 2 * kMaxText + 32;

  void AddBytes(const void* bytes, size_t count) noexcept;
  void StartEntry(char tag, uint32_t line) noexcept;
  void AddIndex(char tag, size_t native_index) noexcept;

  std::span<char> room_;
  size_t size_ = 0;
  size_t text_start_ = 0;
  size_t runtime_start_ = 0;
};

// What a GuestFrameWriter wrote. Its texts point into those bytes.
struct GuestStack {
  struct Frame {
    std::string_view function;
    std::string_view file;
    uint32_t line = 0;
    std::optional<size_t> runtime;  // Unset for a runtime's own generated code.
    size_t native_index = 0;
  };

  // Any bytes are safe input.
  TICKWALK_CORE_PRIVATE void Read(std::string_view bytes);

  std::vector<Frame> frames;     // Of all runtimes, innermost first.
  std::vector<size_t> replaced;  // Indexes of native frames, rising.
  std::vector<size_t> hidden;
  bool is_cut = false;
  std::string_view runtime;  // The one that has the problem.
  std::string_view problem;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_GUEST_FRAMES_H_

#ifndef TICKWALK_TESTS_SUPPORT_MAZE_H_
#define TICKWALK_TESTS_SUPPORT_MAZE_H_

#include <cstring>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "guests/guest.h"
#include "guests/lua/layout.h"
#include "guests/php/layout.h"
#include "guests/ruby/layout.h"

namespace tickwalk::internal {

// A process whose memory is mostly pointers into itself, and the small numbers
// that pass for types and counts.
class Maze final : public GuestMemory, public GuestSymbols {
 public:
  static constexpr uintptr_t kBase = 1 << 20;
  static constexpr AddressRange kCode = {8 << 20, 9 << 20};
  static constexpr uintptr_t kStack = kBase + 0x7000;
  static constexpr uintptr_t kRoot = kBase + 0x1000;

  void Shuffle() {
    size = random() % 4 == 0 ? random() % sizeof words_ : sizeof words_;
    for (uintptr_t& word : words_)
      word = random() % 4 == 0 ? random() % 12 : Pointer();
  }
  uintptr_t Pointer() {
    return kBase + random() % std::size(words_) * kWordSize;
  }
  template <typename T>
  void Set(uintptr_t address, const T& value) {
    std::memcpy(reinterpret_cast<char*>(words_) + (address - kBase), &value,
                sizeof value);
  }

  // The result points into this object.
  GuestStack Read(const GuestRuntime& runtime) {
    const std::unique_ptr<Guest> guest = runtime.open(*this, *this);
    void* frames[4];
    FramePlace places[4];
    for (size_t i = 0; i < 4; ++i) {
      frames[i] = ToPointer(kCode.begin + random() % 2);
      places[i] = {kStack + 64 * i};
    }
    Set(kStack, kRoot);
    GuestFrameWriter out(room_);
    const NativeStack native = {1, frames, places, nullptr, random() % 2 == 0};
    guest->ReadFrames(*this, native, out);
    guest->ReadHolder(*this, guest->FindAwaitedLock(*this, native, 0).address);
    GuestStack stack;
    stack.Read({room_.data(), out.size()});
    return stack;
  }

  bool Copy(uintptr_t from, void* to, size_t count) noexcept override {
    if (!AddressRange{kBase, kBase + size}.Contains(from, count)) return false;
    std::memcpy(to, reinterpret_cast<char*>(words_) + (from - kBase), count);
    return true;
  }
  uintptr_t Find(const char* name) override {
    const std::string_view wanted = name;
    return wanted == "executor_globals" ? kRoot
           : wanted == "lua_resume"     ? 0
                                        : kBase;
  }
  AddressRange CodeAround(uintptr_t /*function*/) override { return kCode; }
  AddressRange FunctionAround(uintptr_t address) override {
    return address != 0 ? kCode : AddressRange();
  }
  std::vector<AddressRange> CalleesOf(AddressRange /*function*/) override {
    return {{kCode.begin - 1, kCode.end}};
  }

  std::mt19937_64 random{5};
  size_t size = 0;

 private:
  uintptr_t words_[4096];
  std::string room_ = std::string(GuestFramesSize(), '\0');
};

// Each makes the first links right, so that the rest is reached.
inline void LinkRoots(Maze& maze, const LuaLayout& layout) {
  constexpr uintptr_t kCall = Maze::kRoot + 0x200, kSlot = kCall + 0x100,
                      kClosure = kSlot + 0x100, kPrototype = kClosure + 0x100;
  const uintptr_t code = maze.Pointer();
  maze.Set(Maze::kBase, "Lua 5.0.9 ");
  maze.Set(Maze::kBase + 6, static_cast<char>('0' + layout.version % 100));
  for (const auto& [address, value] : std::map<uintptr_t, uintptr_t>{
           {Maze::kRoot + layout.object_type, layout.thread_type},
           {Maze::kRoot + layout.state_call, kCall},
           {Maze::kRoot + layout.state_stack, 0},
           {Maze::kRoot + layout.state_stack_end, UINTPTR_MAX},
           {Maze::kRoot + layout.state_pc, code + 40},
           {Maze::kRoot + layout.state_first_call, 0},
           {kCall + layout.call_function, kSlot},
           {kCall + layout.call_pc, code + 40},
           {kSlot, kClosure},
           {kClosure + layout.object_type, layout.function_type},
           {kClosure + layout.closure_prototype, kPrototype},
           {kPrototype + layout.object_type, layout.prototype_type},
           {kPrototype + layout.code, code}})
    maze.Set(address, value);
  if (layout.call_status != 0)
    maze.Set(kCall + layout.call_status,
             static_cast<uint8_t>(layout.status_lua));
  if (layout.call_previous != 0 && maze.random() % 2 == 0)
    maze.Set(kCall + layout.call_previous, kCall);
}

inline void LinkRoots(Maze& maze, const PhpLayout& layout) {
  maze.Set(Maze::kBase + layout.table_entries, Maze::kBase);
  maze.Set(Maze::kBase, Maze::kBase + 0x100);
  maze.Set(Maze::kBase + 0x100 + layout.module_api, uint64_t{layout.api});
}

inline void LinkRoots(Maze& maze, const RubyLayout& layout) {
  for (int i = 0; i < 1000; ++i)
    maze.Set(maze.Pointer(), uintptr_t{layout.string_type});
  maze.Set(Maze::kBase,
           layout.version / 100 | uint64_t{layout.version % 100} << 32);
  maze.Set(Maze::kRoot + layout.context_stack, Maze::kBase);
  maze.Set(Maze::kRoot + layout.context_stack_words, uintptr_t{2000});
  maze.Set(Maze::kRoot + layout.context_frame,
           Maze::kBase + 2000 * kWordSize - uintptr_t{50} * layout.frame_size);
  maze.Set(Maze::kRoot + layout.context_tag, Maze::kStack);
}

inline bool IsWithinLimits(const GuestStack& stack) {
  return std::ranges::all_of(stack.frames, [](const GuestStack::Frame& frame) {
    return frame.native_index <= 4 &&
           std::max(frame.function.size(), frame.file.size()) <=
               GuestFrameWriter::kMaxText;
  });
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_TESTS_SUPPORT_MAZE_H_

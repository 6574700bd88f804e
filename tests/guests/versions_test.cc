// What no real Node or JVM shows on demand. check_node.sh and check_java.sh run
// real ones.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "guests/guest.h"

namespace tickwalk::internal {
namespace {

using testing::HasSubstr;

bool IsOnlyChecked(const std::string& name) {
  return testing::Value(
      name, testing::ContainsRegex(
                "off_fp|class_(Map|FixedArray|Script)|function_data"));
}

// A process whose memory is one block of words.
class FakeRuntime final : public GuestMemory, public GuestSymbols {
 public:
  static constexpr uintptr_t kBase = 1 << 20;
  static constexpr AddressRange kCode = {8 << 20, 10 << 20};

  void Export(const std::string& name, uintptr_t value) {
    symbols_[name] = kBase + words.size() * kWordSize;
    words.push_back(value);
  }
  void ExportV8(uintptr_t major, uintptr_t minor) {
    Export("v8dbg_SmiTag", 0);
    Export("v8dbg_SmiShiftSize", 31);
    Export("_ZN2v88internal7Version6major_E", major);
    Export("_ZN2v88internal7Version6minor_E", minor);
  }
  std::unique_ptr<Guest> Open() {
    size_t number = 0;
    while (FindRuntime(number) == 0) ++number;
    return RuntimeAt(number).open(*this, *this);
  }

  bool Copy(uintptr_t from, void* to, size_t size) noexcept override {
    if (!AddressRange{kBase, kBase + words.size() * kWordSize}.Contains(from,
                                                                        size))
      return false;
    std::memcpy(
        to, reinterpret_cast<const char*>(words.data()) + (from - kBase), size);
    return true;
  }
  uintptr_t Find(const char* name) override {
    if (has_every_constant && !symbols_.contains(name) &&
        std::string_view(name).starts_with("v8dbg_") && !IsOnlyChecked(name))
      Export(name, 16);
    return symbols_[name];
  }
  AddressRange CodeAround(uintptr_t /*function*/) override { return kCode; }
  AddressRange UncoveredCodeAround(uintptr_t /*function*/) override {
    return kCode;
  }

  std::vector<uintptr_t> words;
  bool has_every_constant = false;

 private:
  std::map<std::string, uintptr_t> symbols_;
};

// A guest with a problem takes no step, and says why.
std::string ProblemOf(FakeRuntime& runtime) {
  const std::unique_ptr<Guest> guest = runtime.Open();
  EXPECT_FALSE(guest->Holds(runtime, 20 << 20, /*is_in_file=*/false));
  void* frames[] = {ToPointer(FakeRuntime::kCode.begin)};
  const FramePlace places[1] = {};
  std::string room(GuestFramesSize(), '\0');
  GuestFrameWriter out(room);
  guest->ReadFrames(runtime, {1, frames, places}, out);
  GuestStack stack;
  stack.Read({room.data(), out.size()});
  EXPECT_TRUE(stack.frames.empty());
  return std::string(stack.runtime) + ": " + std::string(stack.problem);
}

TEST(Node, DoesNotGuessAtAnotherVersion) {
  FakeRuntime node;
  node.ExportV8(14, 1);
  EXPECT_THAT(
      ProblemOf(node),
      HasSubstr("Node: only native frames are shown, since this is V8 14.1."));
}

TEST(Node, NamesTheConstantThatIsMissing) {
  FakeRuntime node;
  node.ExportV8(14, 6);
  EXPECT_THAT(ProblemOf(node), HasSubstr("does not export type_ByteArray"));
}

TEST(Node, RefusesAConstantThatHasMoved) {
  FakeRuntime node;
  node.has_every_constant = true;
  node.ExportV8(14, 6);
  node.Export("v8dbg_class_Script__name__Object", 24);
  EXPECT_THAT(ProblemOf(node), HasSubstr("has another class_Script__name"));
}

TEST(HotSpot, DoesNotGuessWithoutItsTables) {
  FakeRuntime java;
  java.Export("gHotSpotVMStructs", 0);
  EXPECT_THAT(ProblemOf(java), HasSubstr("Java: only native frames are shown"));
}

// Every type is 16 here, so any reference passes for any object.
TEST(Node, ComesToAnEndInAHeapOfLoops) {
  constexpr size_t kWords = 4096;
  std::mt19937_64 random(17);
  FakeRuntime node;
  node.words.resize(kWords);
  node.has_every_constant = true;
  node.ExportV8(10, 2);
  const std::unique_ptr<Guest> guest = node.Open();
  ASSERT_EQ(guest->problem(), "");
  const auto address = [&] {
    return FakeRuntime::kBase + random() % kWords * kWordSize;
  };
  size_t written = 0;
  for (int round = 0; round < 300; ++round) {
    for (size_t i = 0; i < kWords; ++i)
      node.words[i] = random() % 3 == 0 ? uintptr_t{16} << 32 : address() + 1;
    void* frames[8];
    FramePlace places[8];
    for (size_t i = 0; i < 8; ++i) {
      frames[i] = ToPointer(address());
      places[i] = {FakeRuntime::kBase, address(), i == 0, true};
    }
    std::string room(GuestFramesSize(), '\0');
    GuestFrameWriter out(room);
    guest->ReadFrames(node, {1, frames, places}, out);
    GuestStack stack;
    stack.Read({room.data(), out.size()});
    for (const GuestStack::Frame& frame : stack.frames) {
      EXPECT_LE(frame.native_index, 8U);
      EXPECT_LE(frame.function.size(), GuestFrameWriter::kMaxText);
    }
    written += stack.frames.size();
  }
  EXPECT_GT(written, 0U);
}

}  // namespace
}  // namespace tickwalk::internal

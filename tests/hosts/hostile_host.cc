// Gives the walker seeded random registers and damaged stacks beside guard
// pages, and checks that a real stack comes out the same afterwards. It needs
// only tickwalk::core, so it is built for every target.
//
// Usage: hostile_host [WALKS]
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "base/address.h"
#include "chain.h"
#include "guarded_pages.h"

namespace {

using tickwalk::internal::kWordSize;
using tickwalk::internal::LoadForeign;
using tickwalk::internal::ToAddress;
using tickwalk::internal::ToPointer;

constexpr size_t kWords = 65536 / kWordSize;
constexpr size_t kCopiedWords = 512;
constexpr size_t kLimit = 2 * kWords;  // More frames than any stack here holds.

// A real tick, with the top of its stack.
struct Capture {
  tickwalk::RegisterState registers;
  uintptr_t words[kCopiedWords];
  tickwalk::TickSample tick;
};

Capture captures[64];
size_t capture_count;
volatile int stop;
std::atomic<bool> has_entered;

bool CaptureRealTicks() {
  [[maybe_unused]] volatile char room_to_copy[kCopiedWords * kWordSize];
  room_to_copy[0] = 0;
  tickwalk::Sampler sampler([](const tickwalk::RegisterState& registers) {
    if (!has_entered || stop != 0) return;
    Capture& capture = captures[capture_count++];
    capture.registers = registers;
    capture.tick.Init(registers);
    for (size_t i = 0; i < kCopiedWords; ++i)
      capture.words[i] = LoadForeign(ToAddress(registers.sp) + i * kWordSize);
    stop = capture_count == std::size(captures) ? 1 : 0;
  });
  capture_count = 0;
  stop = 0;
  has_entered = false;
  if (!sampler.Start().ok()) return false;
  ChainOuter([](void*) { has_entered = true; }, &stop);
  return true;
}

size_t CountWhole() {
  return static_cast<size_t>(std::count_if(
      std::begin(captures), std::end(captures), [](const Capture& capture) {
        return capture.tick.frames_count > 3 &&
               capture.tick.end <= tickwalk::WalkEnd::kGuessed;
      }));
}

class Fuzzer {
 public:
  bool Walk(size_t round) {
    if (round % 5000 == 0) {  // The stack is a registered one half of the time.
      if (!tickwalk::UnregisterStack(stack_))
        tickwalk::RegisterStack(stack_, kWords * kWordSize);
    }
    tickwalk::RegisterState registers =
        round % 2 == 0 ? DamagedCopy() : tickwalk::RegisterState();
    for (void** field :
         {&registers.pc, &registers.sp, &registers.fp, &registers.lr}) {
      if (round % 2 != 0 || Below(8) == 0) *field = ToPointer(AnyValue());
    }
    tickwalk::WalkOptions options;
    if (Below(8) == 0) options.unwinder = tickwalk::Unwinder::kFramePointer;
    const size_t limit = Below(8) == 0 ? Below(4) : kLimit;
    frames_[limit] = this;
    tickwalk::SampleInfo info;
    errno = EDOM;
    const bool trusted = tickwalk::GetStackSample(registers, frames_.data(),
                                                  limit, &info, options);
    deep_walks += info.frames_count > 2 ? 1 : 0;
    return errno == EDOM && frames_[limit] == this &&
           info.frames_count <= limit && info.frames_count < kLimit &&
           (trusted || info.frames_count == 0);
  }

  size_t deep_walks = 0;

 private:
  size_t Below(size_t bound) { return static_cast<size_t>(random_() % bound); }
  const Capture& AnyCapture() { return captures[Below(std::size(captures))]; }

  uintptr_t AnyValue() {
    const tickwalk::TickSample& tick = AnyCapture().tick;
    const uintptr_t code =
        ToAddress(tick.frames[Below(std::max<size_t>(tick.frames_count, 1))]);
    switch (Below(10)) {
      case 0:
        return static_cast<uintptr_t>(random_());
      case 1:
        return Below(128) - 64;
      case 2:
      case 3:
        return code;
      case 4:
        return code + Below(1 << 17) - (1 << 16);
      case 5:
        return ToAddress(stack_ + Below(2) * kWords) + Below(256) - 128;
      case 6:
        return ToAddress(&tick) + Below(4096);
      // The real stack, down into the part that is not mapped yet.
      case 7:
        return ToAddress(AnyCapture().registers.sp) -
               Below(size_t{1} << Below(24)) * kWordSize + 4096;
      default:
        return ToAddress(stack_ + Below(kWords));
    }
  }

  // A real stack moved against a guard page, with some words overwritten.
  tickwalk::RegisterState DamagedCopy() {
    const Capture& capture = AnyCapture();
    const size_t size = 1 + Below(kCopiedWords);
    uintptr_t* copy = Below(4) == 0 ? stack_ : stack_ + kWords - size;
    const auto moved = [&](uintptr_t value) {
      const uintptr_t offset = value - ToAddress(capture.registers.sp);
      return offset < 65536 ? ToAddress(copy) + offset : value;
    };
    std::transform(capture.words, capture.words + size, copy, moved);
    for (size_t damage = Below(12); damage > 0; --damage)
      copy[Below(std::min<size_t>(size, 64))] = AnyValue();
    return {capture.registers.pc, copy,
            ToPointer(moved(ToAddress(capture.registers.fp))),
            capture.registers.lr};
  }

  std::mt19937_64 random_{1};
  uintptr_t* stack_ = AllocateGuardedPages(kWords * kWordSize);
  std::vector<void*> frames_ = std::vector<void*>(kLimit + 1);
};

}  // namespace

int main(int argc, char** argv) {
  const size_t walks =
      argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1'000'000;
  if (!CaptureRealTicks()) return 1;
  const size_t whole_before = CountWhole();
  Fuzzer fuzzer;
  for (size_t round = 0; round < walks; ++round) {
    if (fuzzer.Walk(round)) continue;
    std::printf("walk %lu broke its contract\n",
                static_cast<unsigned long>(round));
    return 1;
  }
  if (!CaptureRealTicks()) return 1;
  std::printf(
      "%lu walks, %lu over two frames deep; whole real stacks: %lu before, %lu "
      "after\n",
      static_cast<unsigned long>(walks),
      static_cast<unsigned long>(fuzzer.deep_walks),
      static_cast<unsigned long>(whole_before),
      static_cast<unsigned long>(CountWhole()));
  return fuzzer.deep_walks > walks / 50 &&
                 CountWhole() >= std::size(captures) * 9 / 10
             ? 0
             : 1;
}

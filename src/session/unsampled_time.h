// CPU time that no tick saw: a short program may start, run and end between two
// of them. Each thread says at its end how much it has used, and what its
// samples do not cover is its own unsampled time.
#ifndef TICKWALK_SESSION_UNSAMPLED_TIME_H_
#define TICKWALK_SESSION_UNSAMPLED_TIME_H_

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

class UnsampledTime {
 public:
  struct Share {
    // These are 0 and empty for a whole program's share.
    uint64_t process = 0;
    ThreadId thread = 0;
    std::string thread_name = {};
    std::string command = {};

    std::string program = {};  // Empty if the time is nobody's that is known.
    Nanos time{};
    int64_t exits = 0;  // How many processes ended with it.
  };
  struct Sampled {
    Nanos time{};
    uint32_t last_sample = kNoSample;  // Its index in the profile.
  };
  // Short threads that got ticks stand for those of their program that got
  // none.
  struct StandIns {
    std::string program;
    Nanos used{};  // By all of them.
    size_t ticks = 0;
    std::map<uint32_t, Nanos> added;  // The weight that each sample gains.
    bool are_few = false;  // Each must stand for twice its own time, or more.
  };

  // A thread is short if it has used less than `step`, the time between two
  // ticks.
  explicit UnsampledTime(Nanos step) : step_(step) {}

  // The caller adds each of the thread's samples to this.
  Sampled& SampledOf(ThreadId thread) { return sampled_[thread]; }
  // The share's time is all that the thread has used. Call it only once all of
  // the thread's samples have been noted.
  void NoteEnd(Share share);
  // Where other programs keep every CPU busy, threads start just after a kernel
  // tick, and so short ones get far too few. This lists each program whose
  // short threads did, yet got enough to stand for the rest. Those threads then
  // have no shares.
  std::vector<StandIns> TakeStandIns();
  // The shares since the last call, made to add up to `missed`.
  std::vector<Share> Take(Nanos missed);

 private:
  static constexpr uint32_t kNoSample = UINT32_MAX;

  // A program's short threads, or its others.
  struct Group {
    // A short thread's only tick weighs more than the thread has used, since it
    // stands for others that got none. This is that excess.
    Nanos excess{};
    std::vector<Share> shares;
    Share rest;  // Once there are many shares.
    // These three are kept for short threads only.
    Nanos used{};
    size_t ticks = 0;
    std::map<uint32_t, Nanos> weights;  // Of their ticks, by sample.
  };

  const Nanos step_;
  std::unordered_map<ThreadId, Sampled> sampled_;
  std::map<std::pair<std::string, bool>, Group> groups_;
  size_t share_count_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_UNSAMPLED_TIME_H_

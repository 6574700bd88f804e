// Makes each thread's weights add up to the kernel's count of its CPU time.
//
// A short thread or program may start, run and end between two ticks. Another
// gets a tick that weighs more than all its time, because that tick stands for
// the others too. So when a thread ends, what it was charged too much is taken
// back. The threads of its program that were charged too little then get its
// stack, as an estimate. The rest of their time is unsampled.
#ifndef TICKWALK_LEDGER_LEDGER_H_
#define TICKWALK_LEDGER_LEDGER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ledger/charge.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

class Ledger {
 public:
  static constexpr uint32_t kNoSample = UINT32_MAX;

  // What a thread has been charged.
  struct Balance {
    void Add(uint32_t sample, Nanos weight) {
      *this = {sampled + weight, sample, weight, count + 1};
    }

    Nanos sampled{};
    uint32_t last_sample = kNoSample;  // Its index in the profile.
    Nanos last_weight{};
    uint64_t count = 0;
  };
  struct Owner {
    std::string program = {};  // Empty if the time is nobody's that is known.
    // The rest is unset for the time of many threads together.
    uint64_t process = 0;
    ThreadId thread = 0;
    std::string thread_name = {};
    std::string command = {};
    std::optional<TimePoint> ended_at = {};
  };
  struct Entry {
    Owner owner;
    Nanos weight{};
    // The sample whose stack is the estimate for it. With none it is unsampled.
    uint32_t like_sample = kNoSample;
  };
  // The kernel's count for the whole target, less what its samples weigh.
  struct Gap {
    Nanos time{};
    Nanos own_time{};  // What tickwalk's threads in the target used.
    // Whether the count can lack processes that have ended.
    bool may_be_short = false;
  };

  // A thread is short if it has used less than `step`, the time between two of
  // a timer's ticks, and has had one sample at most.
  explicit Ledger(Nanos step) : step_(step) {}

  // Call it once all of the thread's samples are in the balance. Returns how
  // much to take back from the last of them.
  Nanos CloseThread(Owner owner, const Balance& balance, Nanos used);
  // The entries for the threads closed since the last call. If the caller knows
  // the gap, they fill it. If it throws, nothing changes.
  std::vector<Entry> Settle(std::optional<Gap> gap);

 private:
  struct Shortfall {
    Owner owner;
    Nanos time{};
    Nanos max_exit_time{};  // Zero unless a process ended with it.
  };
  // A program's short threads, or its others.
  struct Group {
    std::vector<Shortfall> shortfalls;
    Shortfall rest;  // Once there are many.
    Nanos taken_back{};
    std::map<uint32_t, Nanos>
        stand_ins;  // Samples, and how much each counts among them.
    size_t ticked_threads = 0;
  };

  // What the threads closed since the last Settle were charged too little.
  Nanos shortfall() const;
  static Nanos Estimate(const Group& group, Nanos budget,
                        std::vector<Shortfall>& shortfalls,
                        std::vector<Entry>& entries);

  const Nanos step_;
  std::map<std::pair<std::string, bool>, Group> groups_;
  size_t shortfall_count_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_LEDGER_H_

// CPU time that no tick saw: a short program may start, run and end between two
// of them. Each thread says at its end how much it has used, and what its
// samples do not cover is its own unsampled time.
#ifndef TICKWALK_SESSION_UNSAMPLED_TIME_H_
#define TICKWALK_SESSION_UNSAMPLED_TIME_H_

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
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

  void NoteSample(ThreadId thread, Nanos weight) { sampled_[thread] += weight; }
  // The share's time is all that the thread has used. Call it only once all of
  // the thread's samples have been noted.
  void NoteEnd(Share share);
  // The shares since the last call, made to add up to `missed`.
  std::vector<Share> Take(Nanos missed);

 private:
  std::unordered_map<ThreadId, Nanos> sampled_;
  // A short thread's only tick weighs more than the thread has used, since it
  // stands for others that got none. This is that excess, by program.
  std::map<std::string, Nanos> excess_;
  std::vector<Share> shares_;
  std::map<std::string, Share> by_program_;  // Once there are many shares.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_UNSAMPLED_TIME_H_

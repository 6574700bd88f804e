#ifndef TICKWALK_RECORD_GROUP_WITNESS_H_
#define TICKWALK_RECORD_GROUP_WITNESS_H_

#include <sys/types.h>

#include <vector>

#include "platform/posix/descriptor.h"

namespace tickwalk::internal {

// Tells a signal that was sent to the whole process group, which the program
// has had already, from one for the command alone. The kernel does not say
// which it was, so this keeps an idle process in the group, with all signals
// blocked, and looks at what is pending there.
class GroupWitness {
 public:
  GroupWitness() = default;
  ~GroupWitness() { End(); }
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;

  void Start();
  void End();
  // Call it once for each signal that the command has received.
  bool HasSeen(int signal);

 private:
  void CollectPending();

  pid_t id_ = -1;
  // The witness exits at its end, even if the command is killed.
  Descriptor input_;
  std::vector<int> seen_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_GROUP_WITNESS_H_

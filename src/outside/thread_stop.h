#ifndef TICKWALK_OUTSIDE_THREAD_STOP_H_
#define TICKWALK_OUTSIDE_THREAD_STOP_H_

#include <array>
#include <optional>

#include "arch/native.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// Returns 0 if the thread may be traced, or the errno of the refusal. The
// thread notices nothing.
int ProbePtrace(ThreadId thread);

// Stops one thread of another process with ptrace, without a signal. If the
// command dies at any point, the kernel lets the thread go on as it was.
class ThreadStop {
 public:
  // Returns 0, or the errno of the refusal.
  int Request(ThreadId thread, uint64_t process);

  enum class Progress { kPending, kStopped, kGone };
  // It never blocks. A thread stops only once it gets a CPU and can leave the
  // kernel.
  Progress Check();

  // These two are for a thread that has stopped. The registers are unset if it
  // is of another word size.
  std::optional<RegisterFile> ReadRegisters() const;
  // False if it was killed meanwhile. Check must then be called until it is
  // gone.
  bool Release() const;

 private:
  using Words = std::array<uintptr_t, 64>;

  std::optional<Words> ReadWords() const;
  void RestartFailedCall() const;

  int thread_ = 0;
  int process_ = 0;
  int signal_ = 0;  // One that it was about to take.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_THREAD_STOP_H_

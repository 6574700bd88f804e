// Perf events that signal a thread for each period of its user time. They are
// opened from outside the thread, by one that has its own descriptor table.
#ifndef TICKWALK_PLATFORM_PERF_EVENTS_H_
#define TICKWALK_PLATFORM_PERF_EVENTS_H_

#include <cstdint>
#include <memory>

#include "base/clock.h"
#include "tickwalk/registration.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// One thread makes it, uses it and destroys it, which ends the ticks.
class PerfEvents {
 public:
  // Fails, and says why, if this user may not open such events.
  // tag() is `lowest_tag` if no descriptor has that number.
  static Status Open(Nanos period, int signal, int lowest_tag,
                     std::unique_ptr<PerfEvents>* events);
  virtual ~PerfEvents() = default;

  // What its ticks have as Interruption::sender.
  virtual int tag() const = 0;
  // Gives the thread an event, unless it has had one since that exec.
  // False if it has none: it is gone, or descriptors have run out.
  virtual bool Attach(uint64_t process, ThreadId thread, uint32_t exec) = 0;
  // Ends the ticks of a process's threads, until it calls exec.
  virtual void Detach(uint64_t process) = 0;
  // Closes the events of threads that are gone. It paces itself.
  virtual void Sweep() = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_PERF_EVENTS_H_

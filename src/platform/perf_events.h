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

struct TickedThread {
  uint64_t process = 0;
  uint32_t exec = 0;  // Which exec of it: an event ends at the next one.
  ThreadId thread = 0;
};

// One thread makes it, uses it and destroys it, which ends the ticks.
class PerfEvents {
 public:
  // Closing it ends its ticks.
  class Event {
   public:
    virtual ~Event() = default;
    // The thread's CPU time since the event was opened.
    virtual Nanos Count() const = 0;
    // How often the thread has slept, in all its life.
    virtual int64_t CountSleeps() const = 0;
    // True unless the thread has surely ended.
    virtual bool HasThread() const = 0;
  };

  // Fails, and says why, if this user may not open such events.
  // tag() is `lowest_tag` if no descriptor has that number, or the next.
  static Status Open(int signal, int lowest_tag,
                     std::unique_ptr<PerfEvents>* events);
  virtual ~PerfEvents() = default;

  // What its ticks have as Interruption::sender. Early ones have 1 more.
  virtual int tag() const = 0;
  // How many events there are descriptors for.
  virtual size_t capacity() const = 0;
  // Null, with errno set, on failure. ESRCH means that the thread is gone.
  virtual std::unique_ptr<Event> Attach(const TickedThread& thread,
                                        Nanos interval, bool is_early) = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_PERF_EVENTS_H_

#ifndef TICKWALK_SESSION_TARGET_H_
#define TICKWALK_SESSION_TARGET_H_

#include "model/module_catalog.h"
#include "session/events.h"
#include "session/process_table.h"

namespace tickwalk::internal {

// What is being profiled: this process, or others. It keeps each process's code
// up to date from the events, and looks up what no event says.
class Target : public EventSink {
 public:
  // Called before each batch of events.
  virtual void StartRound() = 0;

  virtual std::shared_ptr<const Program> ProgramOf(uint64_t process,
                                                   uint32_t exec) = 0;
  // These two give the present name. Each is empty if it is not known, or not
  // wanted.
  virtual std::string NameOfThread(uint64_t process, ThreadId thread) = 0;
  virtual std::string TitleOf(uint64_t /*process*/,
                              const Program& /*program*/) {
    return {};
  }
  // For an address where the process's map has no module. Brings the map's
  // generated code up to date, and looks again. Null if nothing is known to be
  // there.
  virtual const AddressMap::Entry* FindOutsideModules(uint64_t process,
                                                      uintptr_t address,
                                                      TimePoint time) = 0;

  // Who holds what a sample waits for, if that is among the processes that are
  // profiled.
  virtual Holder HolderOf(const SampleTaken& sample) = 0;
  virtual bool HasEnded(uint64_t /*process*/) noexcept { return false; }
  // 0 if it is not known.
  virtual uint64_t ParentOf(uint64_t /*process*/) { return 0; }

  ProcessTable& table() { return table_; }
  const ModuleCatalog& catalog() const { return catalog_; }

 protected:
  ~Target() = default;

  ProcessTable table_;
  ModuleCatalog catalog_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_TARGET_H_

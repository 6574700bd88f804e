#ifndef TICKWALK_SESSION_TARGET_H_
#define TICKWALK_SESSION_TARGET_H_

#include <cstdint>

#include "model/address_map.h"
#include "model/module_catalog.h"

namespace tickwalk::internal {

// What is being profiled: this process, or those that the command runs. It
// keeps an address map for each process, and knows the modules' files.
class Target {
 public:
  // Called before each batch of samples.
  virtual void StartRound() = 0;
  virtual void AddProcess(uint64_t /*process*/, uint32_t /*image*/) {}
  // For a library that was loaded after start-up, and may be gone again.
  virtual void AddLibrary(ModuleFile file, uint64_t process) = 0;

  // False once tickwalk's handler has left the process.
  virtual bool TakesTicks(uint64_t /*process*/) { return true; }

  // Valid after MapOf, until the next call. Empty if it is not known.
  virtual std::string_view CommandOf(uint32_t /*image*/) { return {}; }
  // As they are now. Each is empty if it is not known, or not wanted.
  virtual std::string NameOfThread(uint64_t process, ThreadId thread) = 0;
  virtual std::string TitleOf(uint64_t /*process*/, uint32_t /*image*/) {
    return {};
  }
  virtual AddressMap& MapOf(uint64_t process, uint32_t image) = 0;
  // For an address where that map has no module. Brings the map's generated
  // code up to date, and looks again. Null if nothing is known to be there.
  virtual const AddressMap::Entry* FindOutsideModules(uint64_t process,
                                                      uintptr_t address,
                                                      TimePoint time) = 0;

  const ModuleCatalog& catalog() const { return catalog_; }

 protected:
  ~Target() = default;

  ModuleCatalog catalog_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_TARGET_H_

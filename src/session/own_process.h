#ifndef TICKWALK_SESSION_OWN_PROCESS_H_
#define TICKWALK_SESSION_OWN_PROCESS_H_

#include <cstdint>
#include <vector>

#include "platform/thread_list.h"
#include "session/target.h"

namespace tickwalk::internal {

class OwnProcess final : public Target {
 public:
  OwnProcess() { StartRound(); }

  void StartRound() override;
  void AddLibrary(ModuleFile file, uint64_t /*process*/) override {
    if (ResolvePath(".", &file)) catalog_.Add(file);
  }
  std::string NameOfThread(uint64_t /*process*/, ThreadId thread) override {
    return ThreadName(thread);
  }
  AddressMap& MapOf(uint64_t /*process*/, uint32_t /*image*/) override {
    return map_;
  }
  const AddressMap::Entry* FindOutsideModules(uint64_t process,
                                              uintptr_t address,
                                              TimePoint time) override;

 private:
  uint64_t version_ = 0;  // Of the loader's list.
  std::vector<ModuleFile> loaded_;
  AddressMap map_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_OWN_PROCESS_H_

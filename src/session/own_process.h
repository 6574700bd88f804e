#ifndef TICKWALK_SESSION_OWN_PROCESS_H_
#define TICKWALK_SESSION_OWN_PROCESS_H_

#include <cstdint>

#include "platform/thread_list.h"
#include "session/target.h"

namespace tickwalk::internal {

class OwnProcess final : public Target {
 public:
  OwnProcess() { StartRound(); }

  void StartRound() override;
  void Add(const Event& event) override;
  std::shared_ptr<const Program> ProgramOf(uint64_t /*process*/,
                                           uint32_t /*exec*/) override {
    return program_;
  }
  std::string NameOfThread(uint64_t /*process*/, ThreadId thread) override {
    return ThreadName(thread);
  }
  const AddressMap::Entry* FindOutsideModules(uint64_t process,
                                              uintptr_t address,
                                              TimePoint time) override;
  Holder HolderOf(const SampleTaken& sample) override {
    return sample.awaited->name == kChildName ? Holder() : sample.holder;
  }

 private:
  uint64_t version_ = 0;  // Of the loader's list.
  std::shared_ptr<const Program> program_ = std::make_shared<Program>();
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_OWN_PROCESS_H_

#ifndef TICKWALK_PROFILE_OWN_PROCESS_H_
#define TICKWALK_PROFILE_OWN_PROCESS_H_

#include <cstdint>
#include <vector>

#include "profile/subject.h"

namespace tickwalk::internal {

class OwnProcess final : public Subject {
 public:
  OwnProcess() { UpdateModules(); }

  // Call it before each batch of samples. Cheap when nothing has changed.
  void UpdateModules();
  // For a library that may have come and gone between two updates.
  void AddModule(ModuleFile file);

  const ModuleCatalog& catalog() const override { return catalog_; }
  const ModuleLayout& LayoutOf(const SampleView& /*sample*/) override {
    return layout_;
  }
  SourceFrames DescribeCode(uint64_t process, uintptr_t address,
                            TimePoint time) override;
  std::string NameOfThread(const SampleView& sample) override;

 private:
  uint64_t version_ = 0;
  std::vector<ModuleFile> loaded_;
  ModuleLayout layout_;
  ModuleCatalog catalog_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_OWN_PROCESS_H_

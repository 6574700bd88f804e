#ifndef TICKWALK_CLI_RECORD_PROCESS_TREE_H_
#define TICKWALK_CLI_RECORD_PROCESS_TREE_H_

#include <cstdint>
#include <ctime>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/record/code_files.h"
#include "profile/subject.h"

namespace tickwalk::internal {

// Whether no process or thread has this id.
bool IsGone(uint64_t id);

// The recorded program and its descendants, as far as their agents tell.
class ProcessTree final : public Subject {
 public:
  ProcessTree();
  ~ProcessTree();
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;

  void AddProcess(uint64_t id);
  // One of those that an image started with, its program first.
  void AddStartUpModule(ModuleFile file, uint64_t process, uint32_t image);
  void AddLateModule(ModuleFile file, uint64_t process);

  // Call it before each batch of samples, and before a profile is taken.
  void StartRound() { ++round_; }
  // Notes which processes have ended. `exited` counts as one of them.
  void Sweep(uint64_t exited = 0);
  // Call it after a profile is taken. Returns the faults found in files.
  std::vector<std::string> ForgetEnded();

  // Of the live processes, and of all that they have waited for.
  Nanos CpuTime() const;

  const ModuleCatalog& catalog() const override { return catalog_; }
  const ModuleLayout& LayoutOf(const SampleView& sample) override {
    return images_[sample.image].layout;
  }
  uintptr_t TwinOf(uint64_t id, uintptr_t address) override {
    return CodeOf(id).mappings().TwinOf(address);
  }
  SourceFrames DescribeCode(uint64_t id, uintptr_t address,
                            TimePoint time) override {
    return CodeOf(id).Describe(address, time);
  }
  SourceFrames DescribeLateCode(uint64_t id, uintptr_t address) override {
    return DescribeCode(id, address, TimePoint::max());
  }
  std::string NameOfThread(const SampleView& sample) override;

 private:
  struct Image {
    std::string program;
    ModuleLayout layout;
  };
  struct Process {
    bool has_ended = false;
    uint64_t updated_in = 0;  // The round.
    std::unique_ptr<CodeFiles> code;
  };

  const CodeFiles& CodeOf(uint64_t id);

  timespec started_at_ = {};
  uint64_t round_ = 1;
  ModuleCatalog catalog_;
  std::vector<int> held_files_;
  std::map<uint32_t, Image> images_;
  std::map<uint64_t, Process> processes_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORD_PROCESS_TREE_H_

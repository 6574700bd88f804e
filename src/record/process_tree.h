#ifndef TICKWALK_RECORD_PROCESS_TREE_H_
#define TICKWALK_RECORD_PROCESS_TREE_H_

#include <cstdint>
#include <ctime>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "process/code_files.h"
#include "process/kernel_symbols.h"
#include "sampling/sample_record.h"
#include "session/target.h"

namespace tickwalk::internal {

// Whether no process or thread has this id.
bool IsGone(uint64_t id);

// The recorded program and its descendants, as far as their agents tell, or
// the command sees from outside.
class ProcessTree final : public Target, private SampleSink {
 public:
  // Agents write to `descriptions` what each image started with, and its
  // generated code. They read from `rules` what the jitdumps say of unwinding.
  ProcessTree(const SampleBuffer& descriptions, RuleBoard& rules,
              bool keeps_arguments);

  void StartRound() override;
  void AddProcess(uint64_t id, uint32_t image) override;
  void AddLibrary(ModuleFile file, uint64_t process) override;
  std::string_view CommandOf(uint32_t image) override {
    return images_[image].command;
  }
  std::string NameOfThread(uint64_t process, ThreadId thread) override;
  std::string TitleOf(uint64_t process, uint32_t image) override;
  AddressMap& MapOf(uint64_t id, uint32_t image) override;
  const AddressMap::Entry* FindOutsideModules(uint64_t id, uintptr_t address,
                                              TimePoint time) override;

  // Counts each start of an agent in the process, after exec or fork.
  uint64_t AgentStartsIn(uint64_t id);
  // Says that none of the first `starts` samples the process any more.
  void NoteAgentGone(uint64_t id, uint64_t starts);
  bool HasAgent(uint64_t id);
  bool TakesTicks(uint64_t id) override { return HasAgent(id); }
  // Whether a process whose agent still samples has put on a seccomp filter.
  bool HasAgentInSandbox() const;

  // What a profile may show of a live process's arguments.
  std::string ShowCommand(uint64_t thread, std::string_view arguments) const;

  // These describe a process that has no agent. An image may be set again.
  uint32_t NewOutsideImage() { return --last_outside_image_; }
  void SetImage(uint64_t id, uint32_t image,
                std::vector<AddressMap::Entry> modules,
                std::string_view command);
  void ForgetImage(uint64_t id, uint32_t image);
  void AddFile(const ModuleFile& file) { catalog_.Add(file); }
  PostedRules RulesOf(uint64_t id) const {
    return {&rules_, static_cast<uintptr_t>(id)};
  }
  // False if the kernel hides the addresses of its functions.
  bool ReadKernelSymbols() { return kernel_.Read(); }

  // Notes which processes have ended, and forgets what no sample can need any
  // more. `exited` counts as ended.
  void Sweep(uint64_t exited = 0);
  // Call it after a profile is taken. Returns the faults found in files.
  std::vector<std::string> ForgetEnded();

  bool HasRunning(uint64_t except) const;
  // Of the live processes, and of all that they have waited for.
  Nanos CpuTime() const;

 private:
  struct Image {
    std::vector<AddressMap::Entry> modules;
    TimePoint last_used;
    std::string command;
    std::string program;  // Its path.
  };
  struct Process {
    bool has_ended = false;
    uint64_t agent_starts = 0;
    uint64_t agents_gone = 0;
    uint64_t updated_in_round = 0;
    std::set<uint32_t> images;
    uint32_t mapped_image = 0;        // The one whose modules are in the map.
    std::unique_ptr<AddressMap> map;  // Made at the first sample.
    std::unique_ptr<CodeFiles> code;  // Made at the first unknown address.
  };

  // For a start-up module. An image's program comes first.
  void AddModule(ModuleFile file, uint64_t process, uint32_t image) override;

  void AddCommand(uint32_t image, std::string_view command) override;
  void AddThread(const ThreadNews& news) override;
  void AddCode(uint64_t id, CodeDescription&& code, TimePoint since) override;

  const SampleBuffer descriptions_;
  RuleBoard& rules_;
  const bool keeps_arguments_;
  timespec started_at_ = {};
  uint64_t round_ = 1;
  uint32_t last_outside_image_ = UINT32_MAX;  // Agents count up from 1.
  KernelSymbols kernel_;
  bool has_program_ = false;
  std::vector<Descriptor> held_files_;
  // The libraries that have been looked for: by identity, the loader's name for
  // each, and the process if that name means another file in another process.
  std::set<std::tuple<uintptr_t, std::string, uint64_t>> sought_;
  std::map<uint32_t, Image> images_;
  std::map<uint64_t, Process> processes_;
  AddressMap::Entry second_mapping_;  // FindOutsideModules may return this.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_PROCESS_TREE_H_

#ifndef TICKWALK_PROCESS_OTHER_PROCESSES_H_
#define TICKWALK_PROCESS_OTHER_PROCESSES_H_

#include <ctime>
#include <map>

#include "process/kernel_symbols.h"
#include "process/outside_walk.h"
#include "process/peers.h"
#include "sampling/sampling_plan.h"
#include "session/target.h"

namespace tickwalk::internal {

// The processes that the command records. It learns of their code in two ways:
// from what a process says of itself, and from the mappings of one that a
// source follows. One process can have both, or pass from one to the other.
class OtherProcesses final : public Target {
 public:
  // What jitdumps say of unwinding is posted in `rules`.
  OtherProcesses(const SamplingOptions& options, RuleBoard& rules,
                 bool keeps_arguments);

  void Add(const Event& event) override;
  void StartRound() override { ++round_; }
  std::shared_ptr<const Program> ProgramOf(uint64_t id, uint32_t exec) override;
  std::string NameOfThread(uint64_t id, ThreadId thread) override;
  std::string TitleOf(uint64_t id, const Program& program) override;
  const AddressMap::Entry* FindOutsideModules(uint64_t id, uintptr_t address,
                                              TimePoint time) override;
  Holder HolderOf(const SampleTaken& sample) override {
    return sample.awaited->is_of_file() ? peers_.FindHolder(sample)
                                        : sample.holder;
  }
  bool HasEnded(uint64_t id) noexcept override;
  uint64_t ParentOf(uint64_t id) override;

  // These two are for a process that is followed.
  ProcessCode& CodeOf(uint64_t id);
  WalkedStack Walk(uint64_t id, ThreadId thread, Snapshot snapshot);
  RuleBoard& rules() const { return rules_; }
  // False if the kernel hides the addresses of its functions.
  bool ReadKernelSymbols() { return kernel_.Read(); }

  // Notes which processes have ended, and forgets what no sample can need any
  // more. `exited` counts as ended.
  void Sweep(uint64_t exited = 0);
  // Call it after a profile is taken. Returns the faults found in files.
  std::vector<std::string> ForgetEnded();

  bool HasRunning(uint64_t except) const;
  // Of the live processes, and of all that they have waited for.
  Nanos CpuTime(uint64_t except) const;

 private:
  struct Described {
    std::shared_ptr<Program> program = std::make_shared<Program>();
    TimePoint last_used = Clock::now();
  };
  struct Mapped;
  struct Upkeep;

  void Handle(const ProcessSeen& seen);
  void Handle(const ThreadStarted& start);
  void Handle(const ThreadEnded& end);
  void Handle(const ExecCalled& exec);
  void Handle(const ArgumentsRead& read);
  void Handle(const CodeMapped& code);
  void Handle(const CommandDescribed& command);
  void Handle(const ModuleDescribed& module);
  void Handle(const CodeDescribed& code);
  void Handle(const auto& /*only_for_the_session*/) {}

  Process& See(uint64_t id, uint32_t exec);
  Mapped& MappedOf(uint64_t id);
  void CompleteCommand(uint64_t id);

  RuleBoard& rules_;
  const bool keeps_arguments_;
  timespec started_at_ = {};
  uint64_t round_ = 1;
  bool has_program_ = false;
  KernelSymbols kernel_;
  ModuleStore store_{catalog_};
  Peers peers_{table_};
  OutsideWalker walker_;
  std::map<uint32_t, Described> programs_;  // By the number of their exec.
  AddressMap::Entry second_mapping_;  // FindOutsideModules may return this.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_OTHER_PROCESSES_H_

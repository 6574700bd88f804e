#ifndef TICKWALK_PROCESS_PROCESS_CODE_H_
#define TICKWALK_PROCESS_PROCESS_CODE_H_

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "process/copied_address_space.h"
#include "process/module_store.h"
#include "process/outside_guest.h"
#include "sampling/library_locks.h"

namespace tickwalk::internal {

// What another process has mapped as code, at one moment.
class ProcessCode {
 public:
  ProcessCode() = default;
  // For a forked child.
  ProcessCode(const ProcessCode& parent)
      : modules_(parent.modules_),
        has_guest_tables_(parent.has_guest_tables_),
        guests_(parent.guests_),
        shared_(parent.shared_) {}
  ProcessCode& operator=(const ProcessCode&) = delete;

  // Whether nothing would change by adding it.
  bool Has(const CodeMapping& mapping) const;
  // Whether adding it would give an address of a module another meaning.
  bool WouldReplace(const CodeMapping& mapping) const;
  // Those at which the mapping's file is known already.
  std::vector<uintptr_t> BiasesOf(const CodeMapping& mapping) const;
  void Add(PlacedModule module);

  const PlacedModule* Find(uintptr_t address) const;
  // By their end. No two overlap.
  const std::map<uintptr_t, PlacedModule>& modules() const { return modules_; }
  bool has_guest_tables() const { return has_guest_tables_; }
  const OutsideGuests& guests() const { return guests_; }
  void OpenGuests(const MemoryReader& read);
  // A copy that never changes, so that any threads can walk with it at once.
  // It stays the same object for as long as it is up to date.
  const std::shared_ptr<ProcessCode>& Share();
  bool IsSharedAs(const ProcessCode& copy) const {
    return shared_.get() == &copy;
  }
  // Valid until the next change.
  AddressSpace space();
  // Those of the module at `pc`, or null if there is none. Valid until the next
  // change.
  const LockFunctions* LockFunctionsAt(uintptr_t pc);
  // Whether a system call returns to `pc`.
  bool FollowsSystemCall(uintptr_t pc);
  // The same, or whether the kernel has set `pc` back to make the call again.
  bool IsAtSystemCall(uintptr_t pc);

 private:
  void MakeRoom(PlacedModule& module);
  void AddToSpace(const PlacedModule& module);

  std::map<uintptr_t, PlacedModule> modules_;
  bool has_guest_tables_ = false;
  OutsideGuests guests_;
  std::shared_ptr<ProcessCode> shared_;
  std::unique_ptr<CopiedAddressSpace> space_;  // Made at the first walk.
  std::map<std::pair<const StoredModule*, uintptr_t>, LockFunctions>
      lock_functions_;  // By module and bias.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_PROCESS_CODE_H_

#ifndef TICKWALK_RECORD_OUTSIDE_PROCESS_CODE_H_
#define TICKWALK_RECORD_OUTSIDE_PROCESS_CODE_H_

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "record/copied_address_space.h"
#include "record/outside/module_store.h"
#include "record/outside/outside_guest.h"

namespace tickwalk::internal {

// What another process has mapped as code, at one moment.
class ProcessCode {
 public:
  ProcessCode() = default;
  // For a forked child.
  ProcessCode(const ProcessCode& parent)
      : modules_(parent.modules_),
        has_go_(parent.has_go_),
        guest_(parent.guest_) {}
  ProcessCode& operator=(const ProcessCode&) = delete;

  // Whether nothing would change by adding it.
  bool Has(const CodeMapping& mapping) const;
  // Whether adding it would give an address of a module another meaning.
  bool WouldReplace(const CodeMapping& mapping) const;
  // Those at which the mapping's file is known already.
  std::vector<uintptr_t> BiasesOf(const CodeMapping& mapping) const;
  void Add(PlacedModule module);
  void Clear();

  const PlacedModule* Find(uintptr_t address) const;
  // By their end. No two overlap.
  const std::map<uintptr_t, PlacedModule>& modules() const { return modules_; }
  bool has_go() const { return has_go_; }
  OutsideGuest* guest() const { return guest_.get(); }  // Or null.
  // Valid until the next change.
  AddressSpace space();
  // Whether a system call returns to `pc`.
  bool FollowsSystemCall(uintptr_t pc);

 private:
  void MakeRoom(PlacedModule& module);
  void AddToSpace(const PlacedModule& module);

  std::map<uintptr_t, PlacedModule> modules_;
  bool has_go_ = false;
  std::shared_ptr<OutsideGuest> guest_;
  std::unique_ptr<CopiedAddressSpace> space_;  // Made at the first walk.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_OUTSIDE_PROCESS_CODE_H_

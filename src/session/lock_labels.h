#ifndef TICKWALK_SESSION_LOCK_LABELS_H_
#define TICKWALK_SESSION_LOCK_LABELS_H_

#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "model/address_map.h"
#include "session/events.h"

namespace tickwalk::internal {

// The label `lock` of each wait in one window. A server can wait on a new
// address for each request, so past some number only the costly ones keep
// theirs.
class LockLabels {
 public:
  static constexpr char kOtherName[] = "[other]";

  struct Place {
    uintptr_t module = 0;  // Its identity.
    uint64_t offset = 0;   // From the start of its code.
  };

  std::string LabelOf(const SampleTaken& sample, const AddressMap& map);
  // For each label that is an address, where it is if it is in a module.
  const std::map<std::string, Place>& places() const { return places_; }

 private:
  bool IsWorthALabel(const std::string& label, Nanos weight);

  std::map<std::string, Place> places_;
  std::unordered_set<std::string> given_;
  std::unordered_map<std::string, Nanos> refused_;  // With their time so far.
  Nanos total_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_LOCK_LABELS_H_

#include "session/lock_labels.h"

#include <fmt/format.h>

namespace tickwalk::internal {

bool LockLabels::IsWorthALabel(const std::string& label, Nanos weight) {
  constexpr size_t kFreeLabels = 1000;
  constexpr size_t kMaxRefused = 10'000;
  total_ += weight;
  if (given_.contains(label)) return true;
  if (refused_.size() == kMaxRefused) refused_.clear();
  // The bar rises with the total, so the number of labels grows ever more
  // slowly.
  if (given_.size() >= kFreeLabels &&
      (refused_[label] += weight) < total_ / int64_t{kFreeLabels})
    return false;
  given_.insert(label);
  return true;
}

std::string LockLabels::LabelOf(const SampleTaken& sample,
                                const AddressMap& map) {
  const Awaited& awaited = *sample.awaited;
  if (awaited.kind == Awaited::Kind::kNamed) return awaited.name;
  std::string label = awaited.name;
  Place place;
  if (awaited.kind == Awaited::Kind::kVariable) {
    label = fmt::format("{:#x}", awaited.address);
    if (const AddressMap::Entry* module =
            map.FindModuleBefore(static_cast<uintptr_t>(awaited.address)))
      place = {module->module,
               awaited.address - module->range.begin + module->module_offset};
    // Another program may have another variable at the same address.
    if (const auto known = places_.find(label);
        known != places_.end() && place.module != 0 &&
        (known->second.module != place.module ||
         known->second.offset != place.offset))
      label += fmt::format(" in {}", sample.process);
  }
  if (!IsWorthALabel(label, sample.charge.weight)) return kOtherName;
  if (place.module != 0) places_.emplace(label, place);
  return label;
}

}  // namespace tickwalk::internal

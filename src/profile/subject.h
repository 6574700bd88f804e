#ifndef TICKWALK_PROFILE_SUBJECT_H_
#define TICKWALK_PROFILE_SUBJECT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/module_catalog.h"
#include "profile/symbol_reader.h"
#include "sampling/sample_record.h"

namespace tickwalk::internal {

// What samples were taken of: this process, or those that the command runs. It
// knows what their addresses and ids meant.
class Subject {
 public:
  using SourceFrames = std::vector<SymbolReader::SourceFrame>;

  virtual const ModuleCatalog& catalog() const = 0;
  virtual const ModuleLayout& LayoutOf(const SampleView& sample) = 0;
  // For an address in no module: another that shows the same code, or 0.
  virtual uintptr_t TwinOf(uint64_t /*process*/, uintptr_t /*address*/) {
    return 0;
  }
  // Generated code or bytecode. Empty if nothing is known to have been there.
  virtual SourceFrames DescribeCode(uint64_t process, uintptr_t address,
                                    TimePoint time) = 0;
  // The same, as a profile ends, for an address that had no name at its time.
  virtual SourceFrames DescribeLateCode(uint64_t /*process*/,
                                        uintptr_t /*address*/) {
    return {};
  }
  // Empty if it has none, or is gone.
  virtual std::string NameOfThread(const SampleView& sample) = 0;

 protected:
  ~Subject() = default;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_SUBJECT_H_

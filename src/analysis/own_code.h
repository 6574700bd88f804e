#ifndef TICKWALK_ANALYSIS_OWN_CODE_H_
#define TICKWALK_ANALYSIS_OWN_CODE_H_

#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// Tells a program's own functions from those of its languages' libraries and
// runtimes.
class OwnCode {
 public:
  explicit OwnCode(const ProfileData& data);

  // The innermost `count` of a stack's own functions, printable and short, as
  // "inner < outer". In a runtime those are the guest's. A stack that has none
  // gives its innermost functions.
  std::string Describe(uint32_t stack, size_t count) const;

 private:
  // Rising: a stack is described by the highest kind that it has.
  enum class Kind : uint8_t { kMarker, kLibrary, kOwn, kGuestLibrary, kGuest };

  const ProfileData& data_;
  std::vector<std::string> names_;  // These two are by function.
  std::vector<Kind> kinds_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_OWN_CODE_H_

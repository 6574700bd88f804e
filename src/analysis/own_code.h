#ifndef TICKWALK_ANALYSIS_OWN_CODE_H_
#define TICKWALK_ANALYSIS_OWN_CODE_H_

#include <span>
#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// Tells a program's own functions from those of libraries and runtimes, and
// finds the plumbing between them.
class OwnCode {
 public:
  // From least to most the program's own. A stack's own functions are those of
  // the highest kind that it has.
  enum class Kind : uint8_t {
    kMarker,
    kLanguageLibrary,
    kNameless,
    kInstalledLibrary,
    kProgram,
    kGuestLibrary,
    kGuestPackage,
    kGuest,
  };
  struct Frame {
    uint32_t function;
    bool is_plumbing;
  };

  explicit OwnCode(const ProfileData& data);

  // Printable and short.
  const std::string& NameOf(uint32_t function) const {
    return names_[function];
  }
  Kind KindOf(uint32_t function) const { return kinds_[function]; }
  // The innermost `count` of a stack's own functions, as "inner < outer".
  std::string Describe(uint32_t stack, size_t count) const;

  // A stack's frames, outermost first. At least one is not plumbing.
  void ListFrames(uint32_t stack, std::vector<Frame>* frames) const;
  // The index of the innermost that is the program's own.
  size_t FindOwn(std::span<const Frame> frames) const;

 private:
  const ProfileData& data_;
  std::vector<std::string> names_;  // These three are by function.
  std::vector<Kind> kinds_;
  std::vector<bool> is_of_runtime_;
};

// The mappings whose code calls a guest's functions, by their indexes.
std::vector<bool> FindRuntimeModules(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_OWN_CODE_H_

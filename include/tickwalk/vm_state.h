#ifndef TICKWALK_VM_STATE_H_
#define TICKWALK_VM_STATE_H_

#include <cstdint>

namespace tickwalk {

// What a language runtime was doing on the sampled thread.
enum class VmState : uint8_t {
  kNone,  // No runtime has said.
  kGuest,
  kGc,
  kCompiler,
  kExternal,
  kIdle,
  kOther,
};

}  // namespace tickwalk

#endif  // TICKWALK_VM_STATE_H_

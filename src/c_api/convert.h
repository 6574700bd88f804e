#ifndef TICKWALK_C_API_CONVERT_H_
#define TICKWALK_C_API_CONVERT_H_

#include <algorithm>
#include <cstring>

#include "base/compiler.h"
#include "base/guarded_call.h"
#include "tickwalk/register_state.h"
#include "tickwalk/runtime_instance.h"
#include "tickwalk/tickwalk_c.h"

struct tw_runtime : tickwalk::RuntimeInstance {
};  // NOLINT(readability-identifier-naming)

namespace tickwalk::internal {

// Keeps the message for tw_last_error.
TICKWALK_CORE_PRIVATE tw_status ToC(const Status& status) noexcept;

// Passes on a new object, and keeps the cause if there is none.
template <typename T>
T* NoteIfNull(T* object) noexcept {
  if (object == nullptr) ToC(OutOfMemory());
  return object;
}

// A caller's struct, of any version, as this one. Signal-safe, as is the rest.
template <typename T>
T ReadSized(const T* from) {
  T value = {};
  if (from != nullptr)
    std::memcpy(&value, from, std::min(from->struct_size, sizeof value));
  return value;
}

template <typename T>
void WriteSized(T value, T* to) {
  if (to == nullptr) return;
  value.struct_size = to->struct_size;
  std::memcpy(to, &value, std::min(value.struct_size, sizeof value));
}

inline tw_registers ToC(const RegisterState& r) {
  return {sizeof(tw_registers), r.pc, r.sp, r.fp, r.lr, r.context};
}
inline RegisterState FromC(const tw_registers& r) {
  return {r.pc, r.sp, r.fp, r.lr, r.context};
}
inline const char* OrEmpty(const char* text) {
  return text != nullptr ? text : "";
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_C_API_CONVERT_H_

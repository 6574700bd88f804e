#include "c_api/convert.h"

namespace tickwalk::internal {
namespace {

constinit thread_local char last_error[512] = {};

}  // namespace

tw_status ToC(const Status& status) noexcept {
  static_assert(static_cast<int>(StatusCode::kSystemError) == TW_SYSTEM_ERROR);
  if (!status.ok())
    last_error[status.message().copy(last_error, sizeof last_error - 1)] = '\0';
  return static_cast<tw_status>(status.code());
}

}  // namespace tickwalk::internal

const char* tw_last_error() { return tickwalk::internal::last_error; }

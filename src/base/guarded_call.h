#ifndef TICKWALK_BASE_GUARDED_CALL_H_
#define TICKWALK_BASE_GUARDED_CALL_H_

#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/cancellation.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// The message fits a string's own storage, so this allocates nothing.
inline Status OutOfMemory() noexcept {
  return {StatusCode::kSystemError, "no memory"};
}

inline Status Refusal(std::string cause) {
  return {StatusCode::kInvalidArgument, std::move(cause)};
}

// Turns what the standard library throws into a Status, at the API's edge.
template <typename Body>
Status GuardedCall(Body&& body) noexcept {
  const CancellationDisabled no_cancellation;
  try {
    try {
      return body();
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::length_error& error) {
      return Refusal(error.what());
    } catch (const std::invalid_argument& error) {
      return Refusal(error.what());
    } catch (const std::exception& error) {
      return {StatusCode::kSystemError,
              std::string("the system refused: ") + error.what()};
    }
  } catch (...) {
    return OutOfMemory();
  }
}

// For a call that has no way to report running out of memory.
template <typename Body>
auto ValueOrEmpty(Body&& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_GUARDED_CALL_H_

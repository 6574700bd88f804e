#ifndef TICKWALK_STATUS_H_
#define TICKWALK_STATUS_H_

#include <string>
#include <utility>

namespace tickwalk {

enum class StatusCode {
  kOk,
  kInvalidArgument,  // The call can never succeed with these arguments.
  kAlreadyRunning,   // A second Start.
  kUnsupported,      // This system, or this build, cannot do it.
  kIoError,          // A file could not be read or written.
  kSystemError,      // The system refused a resource: memory, a thread.
};

// The result of a call that can fail. No function in tickwalk throws.
// Not signal-safe. Thread-safe while it is only read.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message)
      : code_(code), message_(std::move(message)) {}

  bool ok() const noexcept { return code_ == StatusCode::kOk; }
  StatusCode code() const noexcept { return code_; }
  // Names the cause, for a person to read. Empty when ok().
  const std::string& message() const noexcept { return message_; }

 private:
  StatusCode code_ = StatusCode::kOk;
  std::string message_;
};

}  // namespace tickwalk

#endif  // TICKWALK_STATUS_H_

// For a command that is built without libcurl.
#include "base/guarded_call.h"
#include "tickwalk/push.h"

namespace tickwalk {

class Pusher::Impl {};

// NOLINTBEGIN(readability-convert-member-functions-to-static)
Pusher::Pusher() noexcept = default;
Pusher::~Pusher() = default;
Status Pusher::Start(const PushOptions& /*options*/) noexcept {
  return status();
}
Status Pusher::Push(const Profile& /*profile*/) noexcept { return status(); }
Status Pusher::Stop() noexcept { return status(); }
PushStats Pusher::stats() const noexcept { return {}; }
Status Pusher::status() const noexcept {
  return internal::GuardedCall([] {
    return Status(
        StatusCode::kUnsupported,
        "this build cannot push: build it with libcurl and -DTICKWALK_PUSH=ON");
  });
}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace tickwalk

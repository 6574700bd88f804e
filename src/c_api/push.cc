#include "tickwalk/push.h"

#include <new>

#include "c_api/profile.h"

using namespace tickwalk;
using namespace tickwalk::internal;

struct tw_pusher : Pusher {};  // NOLINT(readability-identifier-naming)

tw_pusher* tw_pusher_create() {
  return NoteIfNull(new (std::nothrow) tw_pusher);
}
void tw_pusher_destroy(tw_pusher* pusher) { delete pusher; }

tw_status tw_pusher_start(tw_pusher* pusher, const tw_push_options* options) {
  return ToC(GuardedCall([pusher, given = ReadSized(options)] {
    if (pusher == nullptr) return OutOfMemory();
    PushOptions own = {OrEmpty(given.url),
                       PathFromC(given.utf8_credentials_file)};
    if (given.utf8_unsent_folder != nullptr)
      own.unsent_folder = PathFromC(given.utf8_unsent_folder);
    if (given.max_unsent_bytes != 0)
      own.max_unsent_bytes = given.max_unsent_bytes;
    if (given.max_queued_bytes != 0)
      own.max_queued_bytes = given.max_queued_bytes;
    if (given.timeout_ns != 0)
      own.timeout = std::chrono::nanoseconds(given.timeout_ns);
    return pusher->Start(own);
  }));
}
tw_status tw_pusher_push(tw_pusher* pusher, const tw_profile* profile) {
  return ToC(pusher != nullptr && profile != nullptr
                 ? pusher->Push(profile->profile)
                 : OutOfMemory());
}
tw_status tw_pusher_stop(tw_pusher* pusher) {
  return ToC(pusher != nullptr ? pusher->Stop() : OutOfMemory());
}
void tw_pusher_stats(const tw_pusher* pusher, tw_push_stats* stats) {
  const PushStats own = pusher != nullptr ? pusher->stats() : PushStats();
  WriteSized(tw_push_stats{0, own.sent, own.queued, own.kept, own.dropped,
                           own.removed},
             stats);
}
tw_status tw_pusher_status(const tw_pusher* pusher) {
  return ToC(pusher != nullptr ? pusher->status() : OutOfMemory());
}

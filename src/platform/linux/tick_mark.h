#ifndef TICKWALK_PLATFORM_LINUX_TICK_MARK_H_
#define TICKWALK_PLATFORM_LINUX_TICK_MARK_H_

namespace tickwalk::internal {

// Its address marks a signal as sent by, or for, this copy of tickwalk.
inline constinit char tick_mark;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_LINUX_TICK_MARK_H_

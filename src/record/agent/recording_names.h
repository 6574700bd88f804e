// The part of recording_header.h that the 32-bit stand-in needs too.
#ifndef TICKWALK_RECORD_AGENT_RECORDING_NAMES_H_
#define TICKWALK_RECORD_AGENT_RECORDING_NAMES_H_

namespace tickwalk::internal {

// Its value has three parts, with spaces between them: the command's number of
// seccomp filters, a path under /proc, and what that link must read as. Once
// the command is gone, the path may be another process's.
inline constexpr char kRecordingVariable[] = "TICKWALK_RECORDING";

inline constexpr long kMissedNarrowOffset = 16;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_RECORDING_NAMES_H_

// How the agent reaches the command.
#ifndef TICKWALK_RECORD_AGENT_COMMAND_LINK_H_
#define TICKWALK_RECORD_AGENT_COMMAND_LINK_H_

#include "record/agent/aside_reason.h"
#include "record/recording_header.h"

namespace tickwalk::internal {

// Whether the environment leads to a command, under whose seccomp filters alone
// this process runs. Nobody has tried what a further filter allows, so call
// this before any other system call.
AsideReason CheckVariables();

// Null if the command's memory cannot be reached.
RecordingHeader* MapRecording();

// Has the command poll at once.
void WakeCommand(const RecordingHeader& recording) noexcept;

// Has the command poll now, and waits a short while for it to finish.
void AwaitCommand(RecordingHeader& recording) noexcept;

// `process` is 0 if the command knows this one by another id.
void TellOfSteppingAside(RecordingHeader& recording, uint32_t process,
                         AsideReason reason) noexcept;
// Its only system call is one that the dynamic loader makes too.
void ShowSteppingAside(AsideReason reason) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_COMMAND_LINK_H_

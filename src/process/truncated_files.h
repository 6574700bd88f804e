#ifndef TICKWALK_PROCESS_TRUNCATED_FILES_H_
#define TICKWALK_PROCESS_TRUNCATED_FILES_H_

namespace tickwalk::internal {

// Other programs may truncate a file that the command has mapped. From this
// call on, the lost part reads as zeros, where it would have raised SIGBUS.
void SurviveTruncatedFiles();

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_TRUNCATED_FILES_H_

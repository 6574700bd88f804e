#ifndef TICKWALK_SESSION_PROFILE_FOLDER_H_
#define TICKWALK_SESSION_PROFILE_FOLDER_H_

#include <filesystem>

#include "base/clock.h"
#include "tickwalk/continuous_profiler.h"

namespace tickwalk::internal {

// Saves a series of profiles in a folder, and removes the oldest.
class ProfileFolder {
 public:
  explicit ProfileFolder(const ContinuousOptions& options)
      : options_(options) {}

  // Makes the folder, and checks that it can be written to.
  Status Prepare();
  // If it fails, the profile is kept for the next call.
  Status Save(const Profile& profile);

 private:
  void RemoveOldFiles() const;

  const ContinuousOptions& options_;
  std::filesystem::path path_;  // Absolute, since the host may change folder.
  Profile unsaved_;
  int failures_ = 0;
  Nanos dropped_time_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_PROFILE_FOLDER_H_

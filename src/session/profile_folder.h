#ifndef TICKWALK_SESSION_PROFILE_FOLDER_H_
#define TICKWALK_SESSION_PROFILE_FOLDER_H_

#include <filesystem>

#include "base/clock.h"
#include "base/compiler.h"
#include "tickwalk/profile.h"

namespace tickwalk::internal {

// Saves a series of profiles in a folder, and removes the oldest.
class TICKWALK_CORE_PRIVATE ProfileFolder {
 public:
  ProfileFolder(const std::filesystem::path& path, size_t max_files,
                uint64_t max_bytes);

  const std::filesystem::path& path() const { return path_; }
  // Makes the folder, and checks that it can be written to.
  Status Prepare();
  // If it fails, the profile is kept for the next call.
  Status Save(const Profile& profile);
  // For one that is pprof already. Gives the number of old files that had to
  // go.
  Status Write(std::string_view file, size_t* removed) const;

 private:
  size_t RemoveOldFiles() const;

  const std::filesystem::path
      path_;  // Absolute, since the host may change folder.
  const size_t max_files_;
  const uint64_t max_bytes_;
  Profile unsaved_;
  int failures_ = 0;
  Nanos dropped_time_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_PROFILE_FOLDER_H_

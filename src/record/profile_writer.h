#ifndef TICKWALK_RECORD_PROFILE_WRITER_H_
#define TICKWALK_RECORD_PROFILE_WRITER_H_

#include <future>
#include <string>
#include <vector>

#include "record/record.h"
#include "session/aggregator.h"
#include "tickwalk/push.h"

namespace tickwalk::internal {

// Names and saves a recording's profiles on another thread, since samples keep
// coming meanwhile. It prints its own reports and errors.
class ProfileWriter {
 public:
  ProfileWriter(const RecordRequest& request, Console& console)
      : request_(request), console_(console) {}

  // Checks that every output could be written now. It leaves no file behind.
  Status Prepare(const std::map<std::string, std::string>& tags);

  bool is_busy() const;
  // Waits until the profile before this one has been saved.
  void Write(RawProfile raw);
  // Returns whether all was written. A profile that was not pushed is only
  // reported, so that the program's exit status stays its own.
  bool Finish();

 private:
  std::string PathOf(const std::string& output, int number) const;
  bool Save(RawProfile raw, int number);
  void AwaitSaving();
  void ReportPushes(bool is_last);

  const RecordRequest& request_;
  Console& console_;
  int count_ = 0;
  bool has_failed_ = false;
  Pusher pusher_;
  uint64_t unsent_reported_ = 0;
  std::vector<std::string> last_warnings_;  // Of the profile before.
  std::future<bool> saving_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_PROFILE_WRITER_H_

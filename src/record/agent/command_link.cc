#include "record/agent/command_link.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>

#include "platform/linux/seccomp.h"

namespace tickwalk::internal {

AsideReason CheckVariables() {
  const char* variable = std::getenv(kRecordingVariable);
  if (variable == nullptr) return AsideReason::kNoVariables;
  return CountSeccompFilters() > std::strtoul(variable, nullptr, 10)
             ? AsideReason::kSandbox
             : AsideReason::kNone;
}

RecordingHeader* MapRecording() {
  const char* variable = std::getenv(kRecordingVariable);
  std::string_view value = variable != nullptr ? variable : "";
  value.remove_prefix(value.find(' ') + 1);
  const std::string path(value.substr(0, value.find(' ')));
  char link[128];
  const ssize_t size = readlink(path.c_str(), link, sizeof link);
  if (size <= 0 ||
      value != path + ' ' + std::string(link, static_cast<size_t>(size)))
    return nullptr;
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  flock(file, LOCK_SH);  // It tells the command that this process still runs.
  void* memory = mmap(nullptr, static_cast<size_t>(lseek(file, 0, SEEK_END)),
                      PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  auto* header = static_cast<RecordingHeader*>(memory);
  if (memory == MAP_FAILED ||
      std::string_view(header->version) != TICKWALK_VERSION)
    return nullptr;
  AdoptFatalCalls(header->fatal_calls);
  return header;
}

// Any other process that has the command's id by now ignores this signal.
void WakeCommand(const RecordingHeader& recording) noexcept {
  kill(recording.command, SIGCHLD);
}

void AwaitCommand(RecordingHeader& recording) noexcept {
  // A command that was stopped or killed holds a process up only once.
  constexpr auto kPatience = std::chrono::milliseconds(200);
  static constinit std::atomic<bool> has_given_up{false};
  if (has_given_up.load()) return;
  const uint32_t ticket = recording.asked.fetch_add(1) + 1;
  WakeCommand(recording);
  const TimePoint end = Clock::now() + kPatience;
  for (uint32_t answered = 0;
       static_cast<int32_t>((answered = recording.answered.load()) - ticket) <
       0;) {
    if (Clock::now() > end) return has_given_up.store(true);
    const long timeout[] = {0, 10'000'000};
    syscall(SYS_futex, &recording.answered, FUTEX_WAIT, answered, timeout);
  }
}

void TellOfSteppingAside(RecordingHeader& recording, uint32_t process,
                         AsideReason reason) noexcept {
  for (std::atomic<uint32_t>& slot : recording.stepped_aside) {
    uint32_t empty = 0;
    if (slot.compare_exchange_strong(
            empty, process << kAsideReasonBits | static_cast<uint32_t>(reason)))
      return;
  }
}

void ShowSteppingAside(AsideReason reason) noexcept {
  constexpr size_t kMaxPageSize = 64 << 10;
  // It is not all zeros, so it lies in the agent's file and has that name.
  static constinit uint8_t room[2 * kMaxPageSize] = {1};
  const size_t page_size = getauxval(AT_PAGESZ);
  auto* page = ToPointer<uint8_t>(AlignUp(ToAddress(room) + 1, page_size));
  page[-1] = static_cast<uint8_t>(reason);
  if (page_size <= kMaxPageSize) mprotect(page, page_size, PROT_WRITE);
}

}  // namespace tickwalk::internal

#include "record/recording_memory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cstring>
#include <filesystem>
#include <system_error>

#include "model/text.h"
#include "platform/linux/seccomp.h"
#include "sampling/sample_record.h"

namespace tickwalk::internal {

RecordingMemory::~RecordingMemory() {
  if (header_ == nullptr) return;
  samples().set_state(SampleBuffer::State::kClosed);
  munmap(header_, layout_.bytes());
}

Status RecordingMemory::Open(const SamplingOptions& plan,
                             std::string* variable) {
  layout_ = {{32, 64 << 10}, BufferShapeFor(plan.max_frames)};
  // The limit on file size applies to a file in memory too. Past it, only the
  // command has the memory.
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  const bool is_shared = limit.rlim_cur >= layout_.bytes();
  name_ = fmt::format("tickwalk-{:x}", Clock::now().time_since_epoch().count());
  if (is_shared)
    file_ = Descriptor(
        memfd_create(name_.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING));
  const int file = file_.number();
  void* memory = MAP_FAILED;
  if (!is_shared ||
      (file_ && ftruncate(file, static_cast<off_t>(layout_.bytes())) == 0 &&
       fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0))
    memory =
        mmap(nullptr, layout_.bytes(), PROT_READ | PROT_WRITE,
             is_shared ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
  if (memory == MAP_FAILED) {
    return {StatusCode::kSystemError,
            "cannot make memory to share with the program: " +
                std::generic_category().message(errno)};
  }
  header_ = new (memory) RecordingHeader{.layout = layout_,
                                         .options = plan,
                                         .pid_namespace = PidNamespace(),
                                         .command = getpid(),
                                         .fatal_calls = FatalCalls()};
  samples().set_state(SampleBuffer::State::kPaused);
  if (!is_shared) return {};
  const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), file);
  *variable = fmt::format("{} {} {}", CountSeccompFilters(), path,
                          std::filesystem::read_symlink(path).string());
  return {};
}

void RecordingMemory::Answer(uint32_t asked) const {
  if (header_->answered.exchange(asked) != asked)
    syscall(SYS_futex, &header_->answered, FUTEX_WAKE, INT32_MAX);
}

std::vector<RecordingMemory::SteppedAside> RecordingMemory::TakeSteppedAside()
    const {
  std::vector<SteppedAside> all;
  for (std::atomic<uint32_t>& slot : header_->stepped_aside) {
    if (slot.load() == 0) continue;
    const uint32_t word = slot.exchange(0);
    all.push_back({word >> kAsideReasonBits, static_cast<AsideReason>(word)});
  }
  return all;
}

bool RecordingMemory::IsInUse() const {
  // Each agent takes a shared lock, which lasts as long as its mapping does.
  const int file = file_.number();
  return file_ &&
         (flock(file, LOCK_EX | LOCK_NB) != 0 || flock(file, LOCK_UN) != 0);
}

void RecordingMemory::TakeWarnings(std::vector<std::string>* warnings) {
  if (header_->missed_narrow.exchange(0) != 0) {
    warnings->emplace_back(
        "a 32-bit process was not sampled. Record it with a 32-bit build of "
        "tickwalk");
  }
  if (header_->failures.load() != 0 && !std::exchange(has_warned_, true)) {
    const char* failure = header_->first_failure;
    warnings->push_back(
        "a language runtime was not looked for: " +
        Printable({failure, strnlen(failure, sizeof header_->first_failure)}));
  }
}

}  // namespace tickwalk::internal

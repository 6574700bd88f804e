#include "record/recording_memory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>
#include <filesystem>
#include <system_error>

#include "model/text.h"
#include "sampling/tick_driver.h"

namespace tickwalk::internal {

RecordingMemory::~RecordingMemory() {
  if (header_ == nullptr) return;
  samples().set_state(SampleBuffer::State::kClosed);
  munmap(header_, layout_.bytes());
}

Status RecordingMemory::Open(const SamplingPlan& plan, std::string* variable) {
  layout_ = {{32, 64 << 10}, BufferShapeFor(plan.max_frames)};
  if (rlimit limit = {}; getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
                         limit.rlim_cur < layout_.bytes()) {
    return {StatusCode::kSystemError,
            fmt::format(
                "the limit on file size (ulimit -f) also applies to the memory "
                "that is shared with the program. Raise it to {} KiB or more",
                (layout_.bytes() + 1023) / 1024)};
  }
  const std::string name =
      fmt::format("tickwalk-{:x}", Clock::now().time_since_epoch().count());
  file_ =
      Descriptor(memfd_create(name.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING));
  const int file = file_.number();
  void* memory = MAP_FAILED;
  if (file_ && ftruncate(file, static_cast<off_t>(layout_.bytes())) == 0 &&
      fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
    memory = mmap(nullptr, layout_.bytes(), PROT_READ | PROT_WRITE, MAP_SHARED,
                  file, 0);
  if (memory == MAP_FAILED) {
    return {StatusCode::kSystemError,
            "cannot make memory to share with the program: " +
                std::generic_category().message(errno)};
  }
  header_ = new (memory) RecordingHeader{
      .layout = layout_, .plan = plan, .pid_namespace = PidNamespace()};
  samples().set_state(SampleBuffer::State::kPaused);
  const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), file);
  *variable = path + ' ' + std::filesystem::read_symlink(path).string();
  return {};
}

bool RecordingMemory::IsInUse() const {
  // Each agent takes a shared lock, which lasts as long as its mapping does.
  const int file = file_.number();
  return flock(file, LOCK_EX | LOCK_NB) != 0 || flock(file, LOCK_UN) != 0;
}

TickSource RecordingMemory::SourceInUse(TickSource planned) const {
  const TickSource other = header_->other_source.load();
  return static_cast<size_t>(other) - 1 < TickDrivers().size() ? other
                                                               : planned;
}

void RecordingMemory::TakeWarnings(bool expects_an_agent,
                                   std::vector<std::string>* warnings) {
  if (expects_an_agent && header_->images.load() == 0) {
    warnings->emplace_back(
        "the program never loaded the agent, so nothing was sampled. It may "
        "use another C library, or have been started through a wrapper that "
        "clears LD_PRELOAD");
  }
  if (header_->missed_narrow.exchange(0) != 0) {
    warnings->emplace_back(
        "a 32-bit process was not sampled. Record it with a 32-bit build of "
        "tickwalk");
  }
  if (header_->failures.load() != 0 && !std::exchange(has_warned_, true)) {
    const char* failure = header_->first_failure;
    warnings->push_back(
        "a process was not sampled: " +
        Printable({failure, strnlen(failure, sizeof header_->first_failure)}));
  }
}

}  // namespace tickwalk::internal

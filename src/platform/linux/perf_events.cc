#include "platform/perf_events.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <system_error>

#include "platform/linux/own_perf_event.h"
#include "platform/linux/proc_file.h"

namespace tickwalk::internal {
namespace {

class LinuxEvent final : public PerfEvents::Event {
 public:
  LinuxEvent(const TickedThread& thread, HelperDescriptor file)
      : thread_(thread), file_(std::move(file)) {}

  Nanos Count() const override {
    int64_t count = 0;
    syscall(SYS_read, file_.number(), &count, sizeof count);
    return Nanos(count);
  }
  int64_t CountSleeps() const override {
    const std::string status =
        ProcFile("/proc/" + std::to_string(thread_.thread) + "/status")
            .ReadText();
    return std::atoll(
        std::string(StatusField(status, "voluntary_ctxt_switches")).c_str());
  }
  bool HasThread() const override {
    return ProcessHasThread(thread_.process, thread_.thread);
  }

 private:
  const TickedThread thread_;
  const HelperDescriptor file_;
};

class LinuxPerfEvents final : public PerfEvents {
 public:
  explicit LinuxPerfEvents(int signal) : signal_(signal) {
    ToggleRemovalOnExec();
  }

  // False, with errno set, on failure.
  bool Probe(int lowest_tag) {
    attributes_.disabled = 1;
    placeholder_ = OpenThreadEvent(attributes_, 0);
    if (!placeholder_ && errno == EINVAL) {  // Before Linux 5.13.
      ToggleRemovalOnExec();
      placeholder_ = OpenThreadEvent(attributes_, 0);
    }
    attributes_.disabled = 0;
    if (!placeholder_) return false;
    // Looks for two free numbers in a row.
    tags_[1] = Duplicate(lowest_tag);
    while (tags_[1] &&
           (!tags_[0] || tags_[1].number() != tags_[0].number() + 1)) {
      tags_[0] = std::move(tags_[1]);
      tags_[1] = Duplicate(tags_[0].number() + 1);
    }
    return static_cast<bool>(tags_[1]);
  }

  int tag() const override { return static_cast<int>(tags_[0].number()); }

  // It leaves some descriptors free for the rest of this process's work.
  size_t capacity() const override {
    constexpr rlim_t kReserved = 32;
    rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    return static_cast<size_t>(
        std::clamp<rlim_t>(limit.rlim_cur, kReserved, INT32_MAX) - kReserved);
  }

  std::unique_ptr<Event> Attach(const TickedThread& thread, Nanos interval,
                                bool is_early) override {
    if (!ProcessHasThread(thread.process, thread.thread)) return nullptr;
    attributes_.sample_period = static_cast<uint64_t>(interval.count());
    HelperDescriptor file = OpenThreadEvent(attributes_, thread.thread);
    if (!file) return nullptr;
    errno = EMFILE;
    if (static_cast<size_t>(file.number()) >= capacity()) return nullptr;
    // A signal carries the number of the descriptor that set it up, so use the
    // tag.
    const long tag = tags_[is_early ? 1 : 0].number();
    const f_owner_ex owner = {F_OWNER_TID, static_cast<pid_t>(thread.thread)};
    const bool is_started =
        syscall(SYS_dup3, file.number(), tag, O_CLOEXEC) >= 0 &&
        syscall(SYS_fcntl, tag, F_SETOWN_EX, &owner) == 0 &&
        syscall(SYS_fcntl, tag, F_SETSIG, signal_) == 0 &&
        syscall(SYS_fcntl, tag, F_SETFL, O_ASYNC) == 0;
    syscall(SYS_dup3, placeholder_.number(), tag, O_CLOEXEC);
    if (!is_started) return nullptr;
    return std::make_unique<LinuxEvent>(thread, std::move(file));
  }

 private:
  // Headers older than Linux 5.13 have no name for this flag. The flags follow
  // `read_format`, and it is the 37th.
  void ToggleRemovalOnExec() {
    constexpr bool kIsLittleEndian = std::endian::native == std::endian::little;
    reinterpret_cast<uint8_t*>(&attributes_.read_format + 1)[36 / 8] ^=
        kIsLittleEndian ? 0x10 : 0x08;
  }

  HelperDescriptor Duplicate(long lowest) const {
    return HelperDescriptor(
        syscall(SYS_fcntl, placeholder_.number(), F_DUPFD_CLOEXEC, lowest));
  }

  const int signal_;
  // A tick in the kernel would also cut a system call short.
  perf_event_attr attributes_ = UserEvent(PERF_COUNT_SW_TASK_CLOCK);
  HelperDescriptor placeholder_;  // An idle event, which keeps the tags taken.
  HelperDescriptor tags_[2];
};

}  // namespace

Status PerfEvents::Open(int signal, int lowest_tag,
                        std::unique_ptr<PerfEvents>* events) {
  auto opened = std::make_unique<LinuxPerfEvents>(signal);
  if (!opened->Probe(lowest_tag)) {
    return {
        StatusCode::kUnsupported,
        "perf events are refused (" + std::generic_category().message(errno) +
            "): they need kernel.perf_event_paranoid at most 2, and no sandbox "
            "that blocks them. The sources auto and timer need neither"};
  }
  *events = std::move(opened);
  return {};
}

}  // namespace tickwalk::internal

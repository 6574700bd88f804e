// Raw system calls, for the reason that proc_file.h gives.
#include "platform/perf_events.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <map>
#include <system_error>
#include <utility>

#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"

namespace tickwalk::internal {
namespace {

void Close(long file) {
  if (file >= 0) syscall(SYS_close, file);
}

class LinuxPerfEvents final : public PerfEvents {
 public:
  LinuxPerfEvents(Nanos period, int signal) : signal_(signal) {
    attributes_.size = sizeof attributes_;
    attributes_.type = PERF_TYPE_SOFTWARE;
    attributes_.config = PERF_COUNT_SW_TASK_CLOCK;
    attributes_.sample_period = static_cast<uint64_t>(period.count());
    // A tick in the kernel would cut a system call short, and needs privilege.
    attributes_.exclude_kernel = 1;
    attributes_.exclude_hv = 1;
    ToggleRemovalOnExec();
  }
  ~LinuxPerfEvents() override {
    for (const auto& [thread, event] : events_) Close(event.file);
    Close(tag_);
    Close(placeholder_);
  }

  // False, with errno set, on failure.
  bool Probe(int lowest_tag) {
    attributes_.disabled = 1;
    placeholder_ = OpenFor(0);
    if (placeholder_ < 0 && errno == EINVAL) {  // Before Linux 5.13.
      ToggleRemovalOnExec();
      placeholder_ = OpenFor(0);
    }
    attributes_.disabled = 0;
    if (placeholder_ < 0) return false;
    tag_ = syscall(SYS_fcntl, placeholder_, F_DUPFD_CLOEXEC, lowest_tag);
    return tag_ >= 0;
  }

  int tag() const override { return static_cast<int>(tag_); }

  bool Attach(uint64_t process, ThreadId thread, uint32_t exec) override {
    const auto [entry, is_new] = events_.try_emplace(thread);
    Event& event = entry->second;
    if (is_new || event.process != process || event.exec != exec) {
      Close(event.file);
      event = {process, exec, Start(process, thread)};
    }
    return event.file >= 0;
  }

  void Detach(uint64_t process) override {
    for (auto& [thread, event] : events_) {
      if (event.process == process) Close(std::exchange(event.file, -1));
    }
  }

  void Sweep() override {
    const TimePoint now = Clock::now();
    if (now < next_sweep_) return;
    next_sweep_ = now + std::chrono::milliseconds(500);
    std::erase_if(events_, [](const auto& entry) {
      if (ProcessHasThread(entry.second.process, entry.first)) return false;
      Close(entry.second.file);
      return true;
    });
  }

 private:
  struct Event {
    uint64_t process = 0;
    uint32_t exec = 0;
    long file = -1;
  };

  // Headers older than Linux 5.13 have no name for this flag. The flags follow
  // `read_format`, and it is the 37th.
  void ToggleRemovalOnExec() {
    constexpr bool kIsLittleEndian = std::endian::native == std::endian::little;
    reinterpret_cast<uint8_t*>(&attributes_.read_format + 1)[36 / 8] ^=
        kIsLittleEndian ? 0x10 : 0x08;
  }

  long OpenFor(ThreadId thread) const {
    // A host may put a filter on all its threads at any time.
    errno = EPERM;
    if (!MayCall(RiskyCall::kPerfEvents) || HasUncheckedFilter()) return -1;
    return syscall(SYS_perf_event_open, &attributes_,
                   static_cast<pid_t>(thread), -1, -1,
                   static_cast<unsigned long>(PERF_FLAG_FD_CLOEXEC));
  }

  // Leave some descriptors free for the rest of this process's work.
  static bool LeavesRoom(long file) {
    constexpr rlim_t kReserved = 32;
    rlimit limit = {};
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           static_cast<rlim_t>(file) + kReserved < limit.rlim_cur;
  }

  long Start(uint64_t process, ThreadId thread) const {
    const long file = ProcessHasThread(process, thread) ? OpenFor(thread) : -1;
    if (file < 0) return -1;
    // A signal carries the number of the descriptor that set it up, so use the
    // tag.
    const f_owner_ex owner = {F_OWNER_TID, static_cast<pid_t>(thread)};
    const bool is_started =
        LeavesRoom(file) && syscall(SYS_dup3, file, tag_, O_CLOEXEC) >= 0 &&
        syscall(SYS_fcntl, tag_, F_SETOWN_EX, &owner) == 0 &&
        syscall(SYS_fcntl, tag_, F_SETSIG, signal_) == 0 &&
        syscall(SYS_fcntl, tag_, F_SETFL, O_ASYNC) == 0;
    syscall(SYS_dup3, placeholder_, tag_, O_CLOEXEC);
    if (is_started) return file;
    Close(file);
    return -1;
  }

  const int signal_;
  perf_event_attr attributes_ = {};
  long placeholder_ = -1;  // An idle event, which keeps the tag's number taken.
  long tag_ = -1;
  std::map<ThreadId, Event> events_;
  TimePoint next_sweep_;
};

}  // namespace

Status PerfEvents::Open(Nanos period, int signal, int lowest_tag,
                        std::unique_ptr<PerfEvents>* events) {
  auto opened = std::make_unique<LinuxPerfEvents>(period, signal);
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

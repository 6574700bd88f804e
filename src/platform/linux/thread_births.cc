// Each watched thread has a perf event of its own. Inherited events would reach
// further, but need one copy for each CPU, made at every thread's start.
#include "platform/thread_births.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <list>

#include "platform/linux/own_perf_event.h"
#include "platform/memory.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

// Other threads cannot reach the helper's descriptors, so they wake it with a
// signal that it keeps blocked. The kernel never sends this one, and programs
// have no use for it.
#ifdef SIGSTKFLT
constexpr int kWakeSignal = SIGSTKFLT;
#else
constexpr int kWakeSignal = SIGEMT;
#endif
constexpr size_t kKernelMaskSize = _NSIG / 8;

// The kernel's records of what one thread starts, in a ring of one page.
class Parent {
 public:
  explicit Parent(ThreadId id) : id_(id) {
    perf_event_attr event = UserEvent(PERF_COUNT_SW_DUMMY);
    event.task = event.watermark = 1;
    event.wakeup_watermark = 1;
    file_ = OpenThreadEvent(event, id);
    if (file_)
      memory_ = mmap(nullptr, 2 * page_size_, PROT_READ | PROT_WRITE,
                     MAP_SHARED, static_cast<int>(file_.number()), 0);
  }
  ~Parent() {
    if (is_open()) munmap(memory_, 2 * page_size_);
  }
  Parent(const Parent&) = delete;
  Parent& operator=(const Parent&) = delete;

  ThreadId id() const { return id_; }
  bool is_open() const { return memory_ != MAP_FAILED; }
  int descriptor() const { return static_cast<int>(file_.number()); }

  void TakeBirths(uint64_t process, std::vector<ThreadId>* born) {
    auto* control = static_cast<perf_event_mmap_page*>(memory_);
    // Acquire: the kernel writes a record before it moves the head past it.
    // Not every CPU can load 64 bits at once, so this is a fence.
    const uint64_t head = *const_cast<volatile __u64*>(&control->data_head);
    std::atomic_thread_fence(std::memory_order_acquire);
    while (tail_ != head) {
      const auto header = Read<perf_event_header>(0);
      // After the header come the ids of the process, its parent and the
      // thread.
      if (header.type == PERF_RECORD_FORK && Read<uint32_t>(8) == process)
        born->push_back(Read<uint32_t>(16));
      tail_ = header.size != 0 ? tail_ + header.size : head;
    }
    // Release: the kernel may then overwrite the records.
    std::atomic_thread_fence(std::memory_order_release);
    control->data_tail = tail_;
  }

 private:
  // No more than 8 aligned bytes, which never wrap around the ring's end.
  template <typename Field>
  Field Read(size_t offset) const {
    Field field = {};
    std::memcpy(&field,
                static_cast<const char*>(memory_) + page_size_ +
                    (tail_ + offset) % page_size_,
                sizeof field);
    return field;
  }

  const ThreadId id_;
  const size_t page_size_ = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  HelperDescriptor file_;
  void* memory_ = MAP_FAILED;
  uint64_t tail_ = 0;
};

class LinuxThreadBirths final : public ThreadBirths {
 public:
  LinuxThreadBirths() {
    sigset_t wanted = {};
    MarkInitialized(&wanted, sizeof wanted);
    sigemptyset(&wanted);
    sigaddset(&wanted, kWakeSignal);
    wakes_ =
        HelperDescriptor(syscall(SYS_signalfd4, -1, &wanted, kKernelMaskSize,
                                 SFD_NONBLOCK | SFD_CLOEXEC));
  }
  bool is_open() const { return static_cast<bool>(wakes_); }

  void Watch(std::span<const ThreadId> parents) override {
    // Each takes two pages of the memory that a user may lock for perf events.
    constexpr size_t kMaxParents = 32;
    for (const ThreadId id : parents) {
      if (is_refused_ || parents_.size() == kMaxParents) return;
      if (std::ranges::find(parents_, id, &Parent::id) != parents_.end() ||
          parents_.emplace_back(id).is_open())
        continue;
      is_refused_ = errno != ESRCH;
      parents_.pop_back();
    }
  }

  void WaitUntil(TimePoint deadline) override {
    std::vector<pollfd> files = {
        {static_cast<int>(wakes_.number()), POLLIN, 0}};
    for (const Parent& parent : parents_)
      files.push_back({parent.descriptor(), POLLIN, 0});
    const Nanos left = std::clamp<Nanos>(deadline - Clock::now(), Nanos(),
                                         std::chrono::milliseconds(999));
    long timeout[] = {0, static_cast<long>(left.count())};
    if (syscall(SYS_ppoll, files.data(), files.size(), timeout, nullptr, 0) <=
        0)
      return;
    if (signalfd_siginfo wake; files[0].revents != 0)
      syscall(SYS_read, wakes_.number(), &wake, sizeof wake);
    auto file = files.begin();
    parents_.remove_if([&](Parent& parent) {
      if (((++file)->revents & ~POLLIN) == 0) return false;
      parent.TakeBirths(process_, &born_);  // It has ended.
      return true;
    });
  }

  std::vector<ThreadId> Take() override {
    for (Parent& parent : parents_) parent.TakeBirths(process_, &born_);
    return std::exchange(born_, {});
  }

  void Wake() const noexcept override {
    syscall(SYS_tgkill, static_cast<pid_t>(process_),
            static_cast<pid_t>(owner_), kWakeSignal);
  }

 private:
  const uint64_t process_ = CurrentProcessId();
  const ThreadId owner_ = CurrentThreadId();
  HelperDescriptor wakes_;
  std::list<Parent> parents_;
  std::vector<ThreadId> born_;
  bool is_refused_ = false;
};

}  // namespace

std::unique_ptr<ThreadBirths> ThreadBirths::Open() {
  auto births = std::make_unique<LinuxThreadBirths>();
  if (!births->is_open()) return nullptr;
  return births;
}

}  // namespace tickwalk::internal

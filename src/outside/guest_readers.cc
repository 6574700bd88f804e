#include "outside/guest_readers.h"

#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

#include "base/guarded_call.h"
#include "platform/linux/seccomp.h"
#include "platform/thread.h"
#include "process/spare_descriptors.h"

namespace tickwalk::internal {
namespace {

// False if the command may not run there. A user who kept it off a CPU had a
// reason, so its mask is never widened.
bool MoveToCpu(int cpu) {
  const auto number = static_cast<size_t>(cpu);
  const size_t count = static_cast<size_t>(CountPossibleCpus());
  std::vector<cpu_set_t> mask(count / CPU_SETSIZE + 1);
  const size_t size = mask.size() * sizeof(cpu_set_t);
  if (!MayCall(RiskyCall::kScheduling) ||
      sched_getaffinity(0, size, mask.data()) != 0 ||
      !CPU_ISSET_S(number, size, mask.data()))
    return false;
  CPU_ZERO_S(size, mask.data());
  CPU_SET_S(number, size, mask.data());
  return sched_setaffinity(0, size, mask.data()) == 0;
}

}  // namespace

class GuestReaders::Reader {
 public:
  Reader(const GuestReaders& owner, size_t cpu_index)
      : ring_(owner.events_.SampleRing(cpu_index)),
        rules_(owner.rules_),
        walker_(owner.plan_.max_frames,
                owner.plan_.unwinder != Unwinder::kFramePointer) {
    if (!Listen(ring_.descriptor(), EPOLLIN) ||
        !Listen(stop_.number(), EPOLLIN))
      return;
    try {
      thread_ = std::thread(
          [this, cpu = owner.events_.cpus()[cpu_index]] { Run(cpu); });
      is_running_ = true;
    } catch (const std::system_error&) {
      // This CPU's ticks then keep their native frames.
    }
  }
  ~Reader() {
    if (!thread_.joinable()) return;
    is_stopping_ = true;
    eventfd_write(stop_.number(), 1);
    thread_.join();
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  bool is_running() const { return is_running_ && !is_barred_; }

  void SetProcesses(std::shared_ptr<const Processes> processes) {
    const std::lock_guard lock(mutex_);
    processes_.swap(processes);
  }

  void SetExtraRing(std::shared_ptr<const PerfRing> ring) {
    const std::lock_guard lock(mutex_);
    extra_ring_.swap(ring);
    if (extra_ring_) Listen(extra_ring_->descriptor(), EPOLLIN | EPOLLONESHOT);
  }

  // Returns whether the reader is past that tick.
  bool Take(const RecordHead& tick, std::optional<GuestRead>* read) {
    const std::lock_guard lock(mutex_);
    while (!done_.empty() && done_.front().tick < tick.time) done_.pop_front();
    if (done_.empty()) return false;
    if (done_.front().tick == tick.time) *read = std::move(done_.front().read);
    return true;
  }

 private:
  struct Done {
    TimePoint tick;
    std::optional<GuestRead> read;
  };

  bool Listen(int descriptor, uint32_t events) const {
    epoll_event wanted = {events, {.fd = descriptor}};
    return epoll_ctl(poller_.number(), EPOLL_CTL_ADD, descriptor, &wanted) == 0;
  }

  void Run(int cpu) {
    is_barred_ = !MoveToCpu(cpu);
    AskForPromptWakeUps();
    while (!is_barred_ && !is_stopping_) {
      epoll_event ready = {};
      if (epoll_wait(poller_.number(), &ready, 1, -1) != 1) continue;
      // Without memory, this tick keeps only its native frames.
      static_cast<void>(GuardedCall([&] {
        Serve(/*is_extra=*/ready.data.fd != ring_.descriptor());
        return Status();
      }));
    }
  }

  // Of several ticks, only the last one's thread can have been pre-empted.
  void Serve(bool is_extra) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Processes> processes = processes_;
    const std::shared_ptr<const PerfRing> extra = extra_ring_;
    lock.unlock();
    if (!processes || (is_extra && !extra)) return;
    PerfRing::Onlooker from_start;
    const std::string_view record = is_extra ? extra->NewestSample(from_start)
                                             : ring_.NewestSample(onlooker_);
    if (record.empty()) return;
    const RecordHead head = ParseHead(record);
    const auto known = processes->find(head.process);
    if (known == processes->end()) return void(kill(getpid(), SIGCHLD));
    if (!known->second) return;
    Done done = {head.time, Read(known->second, head, ParseSample(record))};
    lock.lock();
    done_.push_back(std::move(done));
  }

  std::optional<GuestRead> Read(const std::shared_ptr<ProcessCode>& code,
                                const RecordHead& head,
                                const PerfSample& sample) {
    if (!sample.registers) return std::nullopt;
    const TimePoint start = Clock::now();
    const PostedRules rules = {&rules_, head.process};
    Snapshot snapshot = sample.ToSnapshot();
    snapshot.read_memory = ReaderOf(head.thread);
    snapshot.is_still = true;
    snapshot.posted_rules = &rules;
    WalkedStack stack = walker_.Walk(*code, head.thread, snapshot);
    if (!walker_.HasSameTop(snapshot.stack, stack.bytes_used))
      return std::nullopt;
    return GuestRead{code, std::move(stack), start, Clock::now()};
  }

  const PerfRing& ring_;
  RuleBoard& rules_;
  const Descriptor poller_ =
      UnlessScarce(Descriptor(epoll_create1(EPOLL_CLOEXEC)));
  const Descriptor stop_ = UnlessScarce(Descriptor(eventfd(0, EFD_CLOEXEC)));
  std::thread thread_;
  bool is_running_ = false;
  std::atomic<bool> is_barred_{false};
  std::atomic<bool> is_stopping_{false};

  // Only the reader's thread uses these two.
  OutsideWalker walker_;
  PerfRing::Onlooker onlooker_;

  // Each reader has its own, since one that waited for a lock would let its
  // thread run. It guards all below.
  std::mutex mutex_;
  std::shared_ptr<const Processes> processes_;
  std::shared_ptr<const PerfRing> extra_ring_;
  std::deque<Done> done_;  // In order of time.
};

GuestReaders::GuestReaders(const SamplingOptions& plan,
                           const InheritedEvents& events, RuleBoard& rules)
    : plan_(plan), events_(events), rules_(rules) {}

GuestReaders::~GuestReaders() = default;

bool GuestReaders::SetProcesses(Processes processes) {
  // Readers would only slow native programs down.
  if (std::ranges::all_of(processes,
                          [](const auto& entry) { return !entry.second; })) {
    readers_.clear();
    processes.clear();
  }
  if (processes == *processes_) return false;
  processes_ = std::make_shared<Processes>(std::move(processes));
  while (!processes_->empty() && readers_.size() < events_.cpus().size())
    readers_.push_back(std::make_unique<Reader>(*this, readers_.size()));
  for (const auto& reader : readers_) reader->SetProcesses(processes_);
  return true;
}

void GuestReaders::SetExtraRing(size_t cpu_index,
                                std::shared_ptr<const PerfRing> ring) {
  if (cpu_index < readers_.size())
    readers_[cpu_index]->SetExtraRing(std::move(ring));
}

std::optional<GuestRead> GuestReaders::Take(size_t cpu_index,
                                            const RecordHead& tick,
                                            TimePoint deadline) {
  std::optional<GuestRead> read;
  const auto known = processes_->find(tick.process);
  if (cpu_index >= readers_.size() || known == processes_->end() ||
      !known->second)
    return read;
  Reader& reader = *readers_[cpu_index];
  has_lacked_a_cpu_ |= !reader.is_running();
  while (!reader.Take(tick, &read) && reader.is_running() &&
         Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  return read;
}

}  // namespace tickwalk::internal

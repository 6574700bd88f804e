#include "outside/perf_ring.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>

#include "outside/perf_records.h"
#include "platform/linux/own_perf_event.h"
#include "platform/linux/seccomp.h"
#include "process/spare_descriptors.h"

namespace tickwalk::internal {
namespace {

size_t PageSize() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

perf_event_attr SoftwareEvent(uint64_t type) {
  perf_event_attr event = UserEvent(type);
  event.sample_type = kRecordIdentity;
  event.sample_id_all = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return event;
}

Descriptor OpenPerfEvent(const perf_event_attr& event, uint64_t thread,
                         int cpu) {
  if (!MayCall(RiskyCall::kPerfEvents)) return {};
  return UnlessScarce(Descriptor(
      syscall(SYS_perf_event_open, &event, static_cast<pid_t>(thread), cpu, -1,
              static_cast<unsigned long>(PERF_FLAG_FD_CLOEXEC))));
}

std::unique_ptr<PerfRing> PerfRing::Open(int cpu, size_t size) {
  perf_event_attr event = SoftwareEvent(PERF_COUNT_SW_DUMMY);
  event.disabled = 1;
  return Map(OpenPerfEvent(event, 0, cpu), size);
}

std::unique_ptr<PerfRing> PerfRing::Map(Descriptor event, size_t size) {
  auto ring = std::make_unique<PerfRing>();
  ring->owner_ = std::move(event);
  if (!ring->owner_) return nullptr;
  void* memory = mmap(nullptr, PageSize() + size, PROT_READ | PROT_WRITE,
                      MAP_SHARED, ring->owner_.number(), 0);
  if (memory == MAP_FAILED) return nullptr;
  ring->control_ = static_cast<perf_event_mmap_page*>(memory);
  ring->data_ = static_cast<const char*>(memory) + PageSize();
  ring->size_ = size;
  return ring;
}

PerfRing::~PerfRing() {
  if (control_ != nullptr) munmap(control_, PageSize() + size_);
}

bool PerfRing::EnableAndWakeCommand() const {
  const int event = owner_.number();
  return fcntl(event, F_SETOWN, getpid()) == 0 &&
         fcntl(event, F_SETSIG, SIGCHLD) == 0 &&
         fcntl(event, F_SETFL, O_ASYNC) == 0 &&
         ioctl(event, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

bool PerfRing::Connect(const Descriptor& event) const {
  return ioctl(event.number(), PERF_EVENT_IOC_SET_OUTPUT, owner_.number()) == 0;
}

perf_event_header PerfRing::HeaderAt(uint64_t position) const {
  perf_event_header header = {};
  std::memcpy(&header, data_ + position % size_, sizeof header);
  return header;
}

std::string_view PerfRing::RecordAt(uint64_t position,
                                    std::vector<uint64_t>& joined) const {
  const auto at = static_cast<size_t>(position % size_);
  const size_t size = HeaderAt(position).size;
  if (size <= size_ - at) return {data_ + at, size};
  joined.resize(size / sizeof(uint64_t) + 1);
  char* const bytes = reinterpret_cast<char*>(joined.data());
  std::copy_n(data_, size - (size_ - at),
              std::copy_n(data_ + at, size_ - at, bytes));
  return {bytes, size};
}

std::string_view PerfRing::Front() {
  // Acquire: the kernel writes a record before it moves the head past it.
  if (front_.empty() &&
      tail_ != __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE))
    front_ = RecordAt(tail_, joined_);
  return front_;
}

std::string_view PerfRing::NewestSample(Onlooker& onlooker) const {
  uint64_t at = std::max<uint64_t>(
      onlooker.position,
      __atomic_load_n(&control_->data_tail, __ATOMIC_RELAXED));
  onlooker.position = __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE);
  std::optional<uint64_t> newest;
  while (at < onlooker.position) {
    const perf_event_header header = HeaderAt(at);
    // Only one that has been overwritten has such a size.
    if (header.size == 0 || header.size % sizeof header != 0) return {};
    if (header.type == PERF_RECORD_SAMPLE) newest = at;
    at += header.size;
  }
  return newest ? RecordAt(*newest, onlooker.joined) : std::string_view();
}

void PerfRing::Pop() {
  // A record of a switch, a start or an end needs less, even with one of a loss
  // before it.
  constexpr size_t kEnoughRoom = 256;
  if (is_at_gap()) gaps_.pop_front();
  // Only this call makes room, so a ring that has been full is still full.
  if (const uint64_t head =
          __atomic_load_n(&control_->data_head, __ATOMIC_RELAXED);
      head - tail_ > size_ - kEnoughRoom &&
      (gaps_.empty() || gaps_.back() != head))
    gaps_.push_back(head);
  tail_ += std::exchange(front_, {}).size();
  // Release: the kernel may then overwrite the record.
  __atomic_store_n(&control_->data_tail, tail_, __ATOMIC_RELEASE);
}

}  // namespace tickwalk::internal

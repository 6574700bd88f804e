#include "outside/inherited_events.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <system_error>

#include "outside/perf_records.h"
#include "platform/linux/register_layout.h"

namespace tickwalk::internal {
namespace {

Status Refused(int error) {
  const std::string level = ReadSetting("kernel/perf_event_paranoid");
  const std::string advice =
      error == EMFILE ? "They take two descriptors for each thread and CPU: "
                        "raise the hard limit (ulimit -Hn)"
      : std::atoi(level.c_str()) > 2
          ? fmt::format(
                "kernel.perf_event_paranoid is {}: lower it with `sysctl "
                "kernel.perf_event_paranoid=2`",
                level)
          : "In a container, allow them with `--cap-add PERFMON`";
  return {StatusCode::kUnsupported,
          fmt::format("perf events are refused ({}). {}. Or use --source "
                      "ptrace, which stops each thread at each tick: that "
                      "slows the program down, and can cut a write short",
                      std::generic_category().message(error), advice)};
}

}  // namespace

bool InheritedEvents::OpenRings(size_t size) {
  constexpr size_t kTaskRingSize = 128 << 10;
  rings_.clear();
  for (const int cpu : cpus_) {
    rings_.push_back(PerfRing::Open(cpu, size));
    rings_.push_back(PerfRing::Open(cpu, std::max(kTaskRingSize, size / 16)));
  }
  ring_size_ = size;
  return std::ranges::none_of(rings_,
                              [](const auto& ring) { return ring == nullptr; });
}

Status InheritedEvents::Open(const SamplingOptions& plan,
                             bool wants_kernel_frames) {
  perf_event_attr& event = sample_event_ =
      SoftwareEvent(PERF_COUNT_SW_TASK_CLOCK);
  period_ = plan.period;
  // Threads that inherit it keep it for life. So it is a little short of the
  // period, and one that lives for just that long still gets a tick.
  event.sample_period = static_cast<uint64_t>(
      period_.count() * std::uniform_int_distribution(900, 960)(random_) /
      1000);
  event.sample_type = kSampleContent;
  for (const RegisterLayout::Register& place : kRegisterLayout.registers)
    event.sample_regs_user |= uint64_t{1} << place.perf_bit;
  event.sample_stack_user = 65'528;  // A record's size has 16 bits.
  event.wakeup_events = 1;           // For GuestReaders.
  event.inherit = 1;
  event.disabled = 1;
  event.exclude_callchain_kernel = 1;
  for (int cpu = 0, count = CountPossibleCpus(); cpu < count; ++cpu) {
    if (OpenPerfEvent(event, 0, cpu)) cpus_.push_back(cpu);
  }
  if (cpus_.empty()) return Refused(errno);
  event.exclude_kernel = 0;
  ticks_in_kernel_ = static_cast<bool>(OpenPerfEvent(event, 0, cpus_[0]));
  event.exclude_kernel = !ticks_in_kernel_;
  event.exclude_callchain_kernel = !(wants_kernel_frames && ticks_in_kernel_);

  // The memory is locked, and a user may lock only so much.
  for (size_t size = cpus_.size() <= 8 ? 8 << 20 : 2 << 20; size >= 256 << 10;
       size /= 2) {
    if (OpenRings(size)) return {};
  }
  return {StatusCode::kUnsupported,
          "perf events need 400 KiB of locked memory for each CPU: raise "
          "`ulimit -l` or kernel.perf_event_mlock_kb"};
}

Status InheritedEvents::Attach(uint64_t thread, bool may_copy_less,
                               bool* is_gone) {
  perf_event_attr tasks = SoftwareEvent(PERF_COUNT_SW_DUMMY);
  tasks.inherit = tasks.task = tasks.comm = tasks.comm_exec = tasks.mmap =
      tasks.mmap2 = tasks.context_switch = 1;
  perf_event_attr short_copies = sample_event_;
  short_copies.sample_stack_user = kShortCopy;
  for (size_t i = 0; i < cpus_.size(); ++i) {
    const auto open = [&](const perf_event_attr& event, size_t ring,
                          Descriptor& opened) {
      opened = OpenPerfEvent(event, thread, cpus_[i]);
      return opened && rings_[ring]->Connect(opened);
    };
    Events events;
    if (!open(tasks, 2 * i + 1, events.tasks) ||
        !open(sample_event_, 2 * i, events.long_copies) ||
        (may_copy_less && !open(short_copies, 2 * i, events.short_copies))) {
      *is_gone = errno == ESRCH;
      return *is_gone ? Status() : Refused(errno);
    }
    Switch(events_.emplace(std::pair(thread, i), std::move(events))->second);
  }
  return {};
}

void InheritedEvents::CloseEnded() {
  std::erase_if(events_, [](const auto& entry) {
    pollfd state = {entry.second.tasks.number(), 0, 0};
    return poll(&state, 1, 0) == 1 && (state.revents & POLLHUP) != 0;
  });
}

bool InheritedEvents::CountTick(uint64_t thread, size_t cpu_index) {
  const auto known = events_.find({thread, cpu_index});
  return known != events_.end() &&
         ++known->second.ticks % TickInterval::kTicksPerChange ==
             TickInterval::kTicksBeforeFirstChange;
}

void InheritedEvents::ChangeInterval(uint64_t thread, size_t cpu_index,
                                     Nanos burst) {
  const Events& events = events_.find({thread, cpu_index})->second;
  auto interval = static_cast<uint64_t>(
      TickInterval::Draw(random_, period_, burst).Length(period_).count());
  for (const Descriptor* event : {&events.long_copies, &events.short_copies}) {
    if (*event) ioctl(event->number(), PERF_EVENT_IOC_PERIOD, &interval);
  }
}

// The kernel could stop the event after one tick, but asking it to hangs the
// whole machine on Linux 6.16.8 to 6.17.7 (CVE-2025-40327). So the event has a
// small ring, which further ticks soon fill, and wakes the command to close it.
std::unique_ptr<PerfRing> InheritedEvents::TickSoon(uint64_t thread) const {
  perf_event_attr event = sample_event_;
  event.inherit = 0;
  event.sample_period = 20'000;
  std::unique_ptr<PerfRing> ring =
      PerfRing::Map(OpenPerfEvent(event, thread, -1), 128 << 10);
  return ring && ring->EnableAndWakeCommand() ? std::move(ring) : nullptr;
}

// Each call also reaches the inherited copies of the event.
void InheritedEvents::Switch(const Events& events) const {
  const bool is_short = has_short_copies_ && events.short_copies;
  const Descriptor& wanted =
      is_short ? events.short_copies : events.long_copies;
  if (const Descriptor& other =
          is_short ? events.long_copies : events.short_copies)
    ioctl(other.number(), PERF_EVENT_IOC_DISABLE, 0);
  ioctl(wanted.number(),
        is_sampling_ ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void InheritedEvents::SetSampling(bool is_on) {
  if (std::exchange(is_sampling_, is_on) == is_on) return;
  for (const auto& [place, events] : events_) Switch(events);
}

void InheritedEvents::SetShortCopies(bool is_on) {
  if (std::exchange(has_short_copies_, is_on) == is_on) return;
  for (const auto& [place, events] : events_) Switch(events);
}

}  // namespace tickwalk::internal

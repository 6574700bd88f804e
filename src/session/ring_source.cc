#include "session/ring_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "session/ring_records.h"

namespace tickwalk::internal {
namespace {

const char* ExplainHiddenWaits(const SamplingPlan& plan) {
  if (!plan.are_waits_hidden) return nullptr;
  const char* why = WhyWaitsAreHidden();
  return why != nullptr ? why : "the system hid where threads wait";
}

}  // namespace

RingSource::RingSource(const SamplingPlan& plan, const SampleBuffer& buffer,
                       EventSink& sink)
    : plan_(plan),
      buffer_(buffer),
      sink_(sink),
      why_waits_are_hidden_(ExplainHiddenWaits(plan)) {}

Status RingSource::OpenAttacher(bool is_in_host) {
  const auto open = DriverOf(plan_.source).open_attacher;
  if (open == nullptr) return {};
  Status status = open(plan_, buffer_, is_in_host, &attacher_);
  return plan_.is_source_required ? std::move(status) : Status();
}

bool RingSource::IsForAttacher(uint64_t process) const {
  return attacher_ && (!takes_ticks || takes_ticks(process));
}

void RingSource::Add(const Event& event) {
  if (const auto* request = std::get_if<TicksRequested>(&event)) {
    if (IsForAttacher(request->process))
      attacher_->NoteRequest({request->process, request->exec, request->thread},
                             request->early_interval);
    return;
  }
  if (const auto* counted = std::get_if<ThreadCounted>(&event)) {
    ended_.push_back(*counted);
    if (ignores_clocks_) ended_.back().cpu_time.reset();
    return sink_.Add(ProcessSeen{counted->process, counted->exec});
  }
  if (const auto* sample = std::get_if<SampleTaken>(&event)) {
    if (!IsOffCpu(sample->charge.state)) {
      if (IsForAttacher(sample->process))
        attacher_->NoteSample({sample->process, sample->exec, sample->thread});
      last_run_ = sample->time;
    }
    has_hidden_waits_ |=
        sample->charge.state == ThreadState::kWaiting && sample->frames.empty();
  }
  sink_.Add(event);
}

void RingSource::Drain() {
  const size_t from_last_round = ended_.size();
  DecodeRecords(buffer_, *this);
  // Each is gone as soon as it has counted, in case the next one throws.
  for (size_t i = from_last_round; i-- > 0; ended_.pop_back()) {
    sink_.Add(ended_[i]);
    std::swap(ended_[i], ended_.back());
  }
}

TimePoint RingSource::Poll() {
  Drain();
  const TimePoint wanted = attacher_ ? attacher_->Poll() : TimePoint::max();
  has_attached_ |= attacher_ && attacher_->has_attached();
  // Waking a thread costs more than many samples do. While every thread waits,
  // it is most of what the reader costs.
  constexpr Nanos kLongest = std::chrono::milliseconds(50);
  const TimePoint now = Clock::now();
  const bool is_idle =
      plan_.watches_waits() && now - last_run_ > std::chrono::seconds(1);
  const Nanos pause =
      is_idle ? kLongest
              : std::clamp<Nanos>(20 * plan_.period,
                                  std::chrono::milliseconds(5), kLongest);
  return std::min(wanted, now + std::chrono::duration_cast<Clock::duration>(
                                    Unevenly(pause)));
}

void RingSource::Flush() {
  Drain();
  if (!ended_.empty()) Drain();
}

void RingSource::SetSampling(bool is_on) {
  buffer_.set_state(is_on ? SampleBuffer::State::kOpen
                          : SampleBuffer::State::kPaused);
}

void RingSource::Close() {
  buffer_.set_state(SampleBuffer::State::kClosed);
  CloseAttacher();
}

std::string RingSource::Describe(std::vector<std::string>* warnings) {
  std::string source =
      DriverOf(plan_.source).describe(plan_, has_attached_, warnings);
  if (!plan_.is_wall()) return source;
  if (plan_.interrupts_waits()) {
    warnings->push_back(fmt::format(
        "{}, so waiting threads were interrupted. That can make calls fail "
        "with EINTR and restart timeouts, and the samples have no states",
        why_waits_are_hidden_));
    return source;
  }
  source += ", and the kernel's view of waiting threads";
  if (has_hidden_waits_ && why_waits_are_hidden_ != nullptr) {
    warnings->push_back(fmt::format(
        "{}, so waits have their time but no stack. --wake-waiting-threads, or "
        "the option wake_waiting_threads, gets those by interrupting them, "
        "which can make calls fail with EINTR",
        why_waits_are_hidden_));
  } else if (has_hidden_waits_) {
    warnings->emplace_back(
        "some waits have no stack, since /proc/self/task/TID/syscall is "
        "refused once a process has changed its user. It can allow that again "
        "with prctl(PR_SET_DUMPABLE, 1)");
  }
  return source;
}

}  // namespace tickwalk::internal

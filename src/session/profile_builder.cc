#include "tickwalk/profile_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/guarded_call.h"
#include "platform/thread_list.h"
#include "session/own_process.h"
#include "session/session.h"

namespace tickwalk {

using namespace internal;

class ProfileBuilder::Impl {
 public:
  explicit Impl(const ProfileBuilderOptions& options)
      : rate_hz_(options.rate_hz) {
    if (rate_hz_ < 1 || rate_hz_ > kMaxRate) return;
    session_.emplace(
        AggregationPlan{period(), options.symbolize, options.keep_times,
                        options.memory_limit, options.fetch_debug_data},
        process_);
  }

  Status Add(const TickSample& tick, Nanos weight) {
    if (!session_) return BadRate();
    if (weight < Nanos() || tick.frames_count > TickSample::kMaxFramesCount ||
        tick.libraries.count > LibraryMarks::kCapacity ||
        tick.labels.size > sizeof tick.labels.text) {
      return {StatusCode::kInvalidArgument,
              "the tick has a negative weight or too many frames"};
    }
    if (tick.end == WalkEnd::kNotHolder) return {};
    process_.StartRound();
    const TimePoint time =
        tick.timestamp != TimePoint() ? tick.timestamp : Clock::now();
    session_->Add(SampleTaken{
        .process = process_id_,
        .thread = tick.thread,
        .time = time,
        .charge = {weight != Nanos() ? weight : period()},
        .end = tick.end,
        .vm_state = tick.state,
        .frames = {tick.frames, tick.pc != nullptr ? tick.frames_count : 0},
        .kinds = tick.frame_kinds,
        .libraries = {tick.libraries.marks, tick.libraries.count},
        .labels = {tick.labels.text, tick.labels.size},
        .is_spoiled = tick.pc == nullptr,
        .updates_stats = tick.update_stats});
    first_ = std::min(first_, time);
    last_ = std::max(last_, time);
    return {};
  }

  Status AddLost(uint64_t count) {
    if (!session_) return BadRate();
    if (count > UINT32_MAX)
      return {StatusCode::kInvalidArgument,
              "more than 2^32 lost ticks in one call"};
    if (count != 0)
      session_->Add(SamplesLost{count, static_cast<int64_t>(count) * period()});
    return {};
  }

  Profile Build() {
    if (!session_) return {};
    std::string source = "the host's own";
    session_->StartWindow(std::min(first_, Clock::now()), std::nullopt);
    RawProfile raw = session_->TakeWindow(std::nullopt);
    raw.data->source = std::move(source);
    // The host's timestamps may be of any clock.
    raw.data->start_time = {};
    raw.data->stats.duration =
        first_ <= last_ ? last_ - first_ + period() : Nanos();
    first_ = TimePoint::max();
    last_ = TimePoint::min();
    return std::move(raw).Name();
  }

 private:
  static constexpr int kMaxRate = 1'000'000;

  Nanos period() const { return Nanos(std::chrono::seconds(1)) / rate_hz_; }
  Status BadRate() const {
    return {StatusCode::kInvalidArgument,
            fmt::format("rate_hz {} is out of range: use 1 to {}", rate_hz_,
                        kMaxRate)};
  }

  int rate_hz_;
  uint64_t process_id_ = CurrentProcessId();
  OwnProcess process_;
  std::optional<Session> session_;
  TimePoint first_ = TimePoint::max();
  TimePoint last_ = TimePoint::min();
};

ProfileBuilder::ProfileBuilder(ProfileBuilderOptions options) noexcept
    : impl_(ValueOrEmpty([&] { return std::make_unique<Impl>(options); })) {}

ProfileBuilder::~ProfileBuilder() = default;

Status ProfileBuilder::Add(const TickSample& tick,
                           std::chrono::nanoseconds weight) noexcept {
  return impl_ ? GuardedCall([&] { return impl_->Add(tick, weight); })
               : OutOfMemory();
}

Status ProfileBuilder::AddLost(uint64_t count) noexcept {
  return impl_ ? GuardedCall([&] { return impl_->AddLost(count); })
               : OutOfMemory();
}

Profile ProfileBuilder::Build() noexcept {
  return impl_ ? GuardedProfile([this] { return impl_->Build(); })
               : ProfileData::OutOfMemory();
}

}  // namespace tickwalk

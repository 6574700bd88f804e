#include "outside/system_time.h"

namespace tickwalk::internal {
namespace {

constexpr int kLongGapPeriods = 8;
constexpr int kNearTicks = 4;
constexpr size_t kMaxWaiting = 64;

}  // namespace

void SystemTime::Recent::Update(const WalkedStack& latest,
                                bool is_of_this_kind) {
  ticks_left = is_of_this_kind ? kNearTicks : std::max(ticks_left - 1, 0);
  if (is_of_this_kind) stack = latest;
}

void SystemTime::AddTick(const WalkedStack& stack, bool follows_call,
                         TimePoint time, Nanos gap) {
  caller_.Update(stack, follows_call);
  const WalkedStack& near = caller_.ticks_left > 0    ? caller_.stack
                            : gap_end_.ticks_left > 0 ? gap_end_.stack
                                                      : stack;
  if (gap < kLongGapPeriods * period_) {
    tasks_.Write(thread_, near, time, {gap, ThreadState::kSystem});
  } else {
    if (follows_call) NoteLongCaller(stack);
    waiting_.push_back({near, time, gap});
    if (!long_caller_.frames.empty() || waiting_.size() == kMaxWaiting)
      ChargeWaiting();
  }
  gap_end_.Update(stack, gap > Nanos());
}

// The tick may have fallen just after the long calls, at a short one. So a new
// place counts only once it has been caught twice running.
void SystemTime::NoteLongCaller(const WalkedStack& stack) {
  const auto is_same_call = [&](const WalkedStack& other) {
    return !other.frames.empty() && !stack.frames.empty() &&
           other.frames[0] == stack.frames[0];
  };
  if (is_same_call(last_caught_) || is_same_call(long_caller_))
    long_caller_ = stack;
  last_caught_ = stack;
}

bool SystemTime::WantsCaller(TimePoint now) {
  if (now < next_search_) return false;
  if (long_caller_.frames.empty() && first_searches_ > 0) {
    --first_searches_;
  } else {
    next_search_ = now + std::chrono::milliseconds(250);
  }
  return true;
}

void SystemTime::ChargeWaiting() {
  const WalkedStack& caller =
      long_caller_.frames.empty() ? last_caught_ : long_caller_;
  for (const Gap& gap : std::exchange(waiting_, {}))
    tasks_.Write(thread_, caller.frames.empty() ? gap.near_stack : caller,
                 gap.end, {gap.length, ThreadState::kSystem});
}

void SystemTime::Flush(TimePoint time, Nanos gap) {
  const Recent& near = caller_.stack.frames.empty() ? gap_end_ : caller_;
  if (gap > Nanos()) waiting_.push_back({near.stack, time, gap});
  ChargeWaiting();
}

}  // namespace tickwalk::internal

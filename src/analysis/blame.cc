#include "analysis/blame.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/awaited.h"
#include "base/guarded_call.h"
#include "model/profile_editor.h"

namespace tickwalk::internal {

// Works through the waits that end before some time.
class Blame::Pass {
 public:
  Pass(Blame& blame, const ProfileData& data, const Share& share)
      : blame_(blame), activity_(blame.activity_), data_(data), share_(share) {}

  void Run(Nanos until) {
    for (const auto& [id, history] : activity_.threads()) {
      for (const Stretch& wait : history.stretches) {
        if (wait.end > until) break;
        if (!wait.holder.is_known()) continue;
        const std::string lock(LockOf(wait));
        const bool is_in_span = !data_.contexts[wait.context]
                                     .LabelOf(ProfileData::kSpanLabel)
                                     .empty();
        victim_ = {
            FindOrAppend(blame_.lock_indexes_, lock, blame_.locks_, lock),
            is_in_span ? wait.context : kNone, wait.spans};
        chain_ = {id};
        steps_left_ = kMaxSteps;
        Follow({wait.begin, wait.end, 1}, wait);
      }
    }
    for (auto& [key, hold] : holds_) {
      Repay(hold, hold.tick.value_or(hold.sleep.value_or(hold.marker)),
            hold.credit);
      double unlimited = HUGE_VAL;
      Repay(hold, hold.marker, unlimited);
    }
  }

 private:
  using Stretch = Activity::Stretch;
  using History = Activity::History;

  // Chains are far shorter, but a file could make up any.
  static constexpr size_t kMaxChain = 32;
  static constexpr int kMaxSteps = 100'000;

  // A part of a wait, of which `scale` is being passed on.
  struct Claim {
    Nanos begin;
    Nanos end;
    double scale;
  };
  // What one thread was seen to do while it held one lock.
  struct Hold {
    std::optional<Culprit> tick;  // The last one.
    std::optional<Culprit> sleep;
    Culprit marker;  // For when it has neither.
    // Time for which it has no stack yet, by the start of the chain.
    std::map<Victim, Total> owed;
    // A tick can seem to be inside a lock that was released and taken again. So
    // a tick stands in for no more than the two edges of its hold, and a sleep
    // for its own length.
    double credit = 0;
  };

  std::string_view LockOf(const Stretch& stretch) const {
    return data_.contexts[stretch.context].LabelOf(ProfileData::kLockLabel);
  }
  bool IsOnCpu(const Stretch& stretch) const {
    return !IsOffCpu(data_.contexts[stretch.context].thread_state);
  }
  // A brief stretch can lie inside the end of a long one, and so come before
  // it.
  bool IsWellAfter(const Stretch& stretch, Nanos time) const {
    return (stretch.begin - time) / 2 > Nanos(data_.period);
  }
  static Culprit Marked(const char* frame, const History* history) {
    return {
        .context = history != nullptr ? history->stretches[0].context : kNone,
        .frame = frame};
  }

  // Only the first holder of a chain has `blocking`, and only the last
  // `root_blocking`.
  void Charge(Total& total, ThreadId holder, const Claim& claim,
              bool is_last = true) const {
    const double weight =
        claim.scale * static_cast<double>((claim.end - claim.begin).count()) *
        (share_ ? share_(holder, claim.begin, claim.end) : 1);
    if (chain_.size() == 1) total.blocking += weight;
    if (is_last) total.root_blocking += weight;
  }
  Total& TotalOf(Culprit culprit) {
    culprit.victim = victim_;
    return blame_.totals_[culprit];
  }
  void Repay(Hold& hold, Culprit culprit, double& limit) {
    culprit.is_estimated = culprit.frame.empty();
    for (auto entry = hold.owed.begin();
         entry != hold.owed.end() && limit > 0;) {
      auto& [victim, owed] = *entry;
      const double debt = std::max(owed.blocking, owed.root_blocking);
      const double part = debt > limit ? limit / debt : 1;
      limit = debt > limit ? 0 : limit - debt;
      culprit.victim = victim;
      Total& total = blame_.totals_[culprit];
      total = {total.blocking + part * owed.blocking,
               total.root_blocking + part * owed.root_blocking};
      owed = {(1 - part) * owed.blocking, (1 - part) * owed.root_blocking};
      if (part == 1) entry = hold.owed.erase(entry);
    }
  }

  // NOLINTBEGIN(misc-no-recursion): kMaxChain bounds it.
  void Follow(const Claim& claim, const Stretch& wait) {
    const Holder holder = wait.holder;
    if (holder.kind == Holder::Kind::kChildren)
      return FollowChildren(claim, wait);
    const std::span<const ThreadId> threads = activity_.ThreadsOf(holder.id);
    if (holder.kind == Holder::Kind::kProcess && !threads.empty()) {
      const auto is_alive = [&](ThreadId id) {
        return activity_.Find(id)->begin < claim.end &&
               activity_.Find(id)->end > claim.begin;
      };
      if (std::ranges::count_if(threads, is_alive) > 1)
        return Charge(
            TotalOf(Marked(kSomeThreadName, activity_.Find(threads[0]))),
            holder.id, claim);
    }
    holder.kind == Holder::Kind::kBriefThread
        ? FollowBriefly(claim, wait)
        : FollowThread(claim, wait, holder.id);
  }

  // Any of them could end the wait, so those that are alive share each moment.
  void FollowChildren(const Claim& claim, const Stretch& wait) {
    std::vector<ThreadId> children;
    std::vector<Nanos> changes = {claim.begin, claim.end};
    for (const ThreadId id : activity_.ChildrenOf(wait.holder.id)) {
      const History& child = *activity_.Find(id);
      if (child.begin >= claim.end || child.end <= claim.begin) continue;
      children.push_back(id);
      changes.insert(changes.end(), {std::max(child.begin, claim.begin),
                                     std::min(child.end, claim.end)});
    }
    std::ranges::sort(changes);
    for (size_t i = 1; i < changes.size(); ++i) {
      Claim part = {changes[i - 1], changes[i], claim.scale};
      if (part.begin == part.end) continue;
      const auto is_alive = [&](ThreadId id) {
        return activity_.Find(id)->begin < part.end &&
               activity_.Find(id)->end > part.begin;
      };
      const auto count = std::ranges::count_if(children, is_alive);
      if (count == 0) Charge(TotalOf(Marked(kUnsampledName, nullptr)), 0, part);
      part.scale /= static_cast<double>(std::max<std::ptrdiff_t>(count, 1));
      for (const ThreadId id : children) {
        if (is_alive(id)) FollowThread(part, wait, id);
      }
    }
  }

  // A thread that was asleep at the look was asleep with the lock.
  void FollowBriefly(const Claim& claim, const Stretch& wait) {
    const History* history = activity_.Find(wait.holder.id);
    const Nanos look = wait.begin + (wait.end - wait.begin) / 2;
    for (const Stretch& stretch : history != nullptr
                                      ? history->After(look)
                                      : std::span<const Stretch>()) {
      if (IsWellAfter(stretch, look)) break;
      if (stretch.begin <= look &&
          data_.contexts[stretch.context].thread_state ==
              ThreadState::kWaiting &&
          CouldHold(stretch, wait))
        return ChargeOffCpu(claim, stretch, wait.holder.id);
    }
    Hold& hold = holds_[{wait.holder.id, LockOf(wait)}];
    hold.marker = Marked(kBriefName, history);
    Charge(hold.owed[victim_], wait.holder.id, claim);
  }

  // A thread does not hold a lock while it waits for it. Where it seems to, the
  // two times are a little apart.
  bool CouldHold(const Stretch& stretch, const Stretch& wait) const {
    const std::string_view lock = LockOf(wait);
    return LockOf(stretch) != lock || lock == kJoinName || lock == kChildName;
  }

  void ChargeOffCpu(const Claim& claim, const Stretch& stretch, ThreadId id) {
    const bool goes_on = stretch.holder.is_known() &&
                         chain_.size() < kMaxChain && --steps_left_ > 0 &&
                         std::ranges::count(chain_, id) == 0;
    if (!goes_on || chain_.size() == 1)
      Charge(TotalOf({stretch.stack, stretch.context}), id, claim, !goes_on);
    if (!goes_on) return;
    chain_.push_back(id);
    Follow(claim, stretch);
    chain_.pop_back();
  }

  // Time off the CPU counts where it overlaps. The rest goes to the ticks that
  // fell inside the wait, since one just outside may be of the code that
  // unlocks.
  void FollowThread(const Claim& claim, const Stretch& wait, ThreadId id) {
    const History* history = activity_.Find(id);
    if (history == nullptr)
      return Charge(TotalOf(Marked(kUnsampledName, nullptr)), id, claim);
    Hold& hold = holds_[{id, LockOf(wait)}];
    if (hold.marker.frame.empty())
      hold.marker = Marked(kUnsampledName, history);
    std::vector<const Stretch*> ticks;
    Nanos rest = claim.end - claim.begin;
    for (const Stretch& stretch : history->After(claim.begin)) {
      const Nanos overlap =
          std::min(stretch.Overlap(claim.begin, claim.end), rest);
      // Pre-empted time has the stack of a later tick, which may be outside the
      // lock.
      const bool is_preempted = data_.contexts[stretch.context].is_estimated;
      if (IsOnCpu(stretch)) {
        if (stretch.end <= claim.end) {
          ticks.push_back(&stretch);
          hold.tick = {stretch.stack, stretch.context};
        }
      } else if (overlap > Nanos() && CouldHold(stretch, wait) &&
                 (!is_preempted || !ticks.empty())) {
        const Nanos begin = std::max(stretch.begin, claim.begin);
        ChargeOffCpu({begin, begin + overlap, claim.scale},
                     {stretch.begin, stretch.end,
                      is_preempted ? hold.tick->stack : stretch.stack,
                      stretch.context, stretch.holder},
                     id);
        rest -= overlap;
        if (!is_preempted && overlap >= Nanos(data_.period)) {
          hold.sleep = {stretch.stack, stretch.context};
          hold.credit += claim.scale * static_cast<double>(overlap.count());
        }
      }
      if (IsWellAfter(stretch, claim.end)) break;
    }
    if (rest > Nanos()) ChargeTicks(claim, rest, ticks, id, hold);
  }
  // NOLINTEND(misc-no-recursion)

  void ChargeTicks(const Claim& claim, Nanos time,
                   const std::vector<const Stretch*>& ticks, ThreadId id,
                   Hold& hold) {
    Nanos weight{};
    for (const Stretch* tick : ticks)
      weight = std::min(weight + (tick->end - tick->begin), Nanos::max() / 4);
    // The ticks also cover the time since the last of them.
    const Nanos seen = std::min(time, 2 * weight);
    const auto scale_for = [&claim](Nanos part, Nanos whole) {
      return claim.scale * static_cast<double>(part.count()) /
             static_cast<double>(whole.count());
    };
    if (seen < time)
      Charge(hold.owed[victim_], id,
             {claim.begin, claim.end,
              scale_for(time - seen, claim.end - claim.begin)});
    if (seen == Nanos()) return;
    for (const Stretch* tick : ticks)
      Charge(TotalOf({tick->stack, tick->context}), id,
             {tick->begin, tick->end, scale_for(seen, weight)});
    hold.credit += 2 * claim.scale * static_cast<double>(weight.count());
    Repay(hold, {ticks.back()->stack, ticks.back()->context}, hold.credit);
  }

  Blame& blame_;
  const Activity& activity_;
  const ProfileData& data_;
  const Share& share_;
  std::map<std::pair<ThreadId, std::string_view>, Hold> holds_;
  // Of the wait that is being followed.
  Victim victim_;
  std::vector<ThreadId> chain_;  // Its thread, and the holders that wait too.
  int steps_left_ = 0;
};

Blame::Blame(const ProfileData& data, const Share& share) : activity_(data) {
  Settle(data, Nanos::max(), share);
}

void Blame::Settle(const ProfileData& data, Nanos until, const Share& share) {
  activity_.Sort(data);
  Pass(*this, data, share).Run(until);
  activity_.ForgetUntil(until);
}

void Blame::Add(const ProfileData& data, const ProfileData::Tick& tick,
                const SpanIds& spans) noexcept {
  // The waits of 2,000 threads are written every four seconds.
  constexpr Nanos kLongestDelay = std::chrono::seconds(6);
  constexpr size_t kMaxStretches = 256 << 10;
  const Status status = GuardedCall([&] {
    activity_.Add(data, tick, spans);
    if (settled_at_ == Nanos()) settled_at_ = tick.time;
    newest_ = std::max(newest_, tick.time);
    if (newest_ - settled_at_ < kLongestDelay &&
        activity_.size() < kMaxStretches)
      return Status();
    settled_at_ = newest_;
    Settle(data, newest_ - kLongestDelay);
    for (Nanos delay = kLongestDelay / 2; activity_.size() > kMaxStretches / 2;
         delay /= 2)
      Settle(data, newest_ - delay);
    return Status();
  });
  // Those waits may have been counted in part, and must not count again.
  if (!status.ok()) activity_ = {};
}

ProfileData::Context Blame::ContextOf(const ProfileData& data,
                                      const Culprit& culprit) const {
  ProfileData::Context context;
  if (culprit.context != kNone) context = data.contexts[culprit.context];
  if (!culprit.frame.empty())
    context = {.thread = context.thread,
               .thread_name = context.thread_name,
               .process = context.process,
               .command = context.command};
  if (culprit.frame == kSomeThreadName)
    context = {.thread_name = {},
               .process = context.process,
               .command = context.command};
  std::map<std::string, std::string> labels(context.labels.begin(),
                                            context.labels.end());
  if (context.thread_state == ThreadState::kWaiting &&
      labels.contains(ProfileData::kLockLabel))
    labels[ProfileData::kAwaitsLabel] = labels[ProfileData::kLockLabel];
  if (IsOffCpu(context.thread_state)) labels.erase(ProfileData::kHolderLabel);
  const Victim& victim = culprit.victim;
  labels[ProfileData::kLockLabel] = locks_[victim.lock];
  // Blame belongs to the spans that were held up, not to the holder's.
  labels.erase(ProfileData::kSpanLabel);
  context.labels.assign(labels.begin(), labels.end());
  if (victim.context != kNone)
    std::ranges::copy_if(data.contexts[victim.context].labels,
                         std::back_inserter(context.labels),
                         [](const auto& label) {
                           return label.first == ProfileData::kSpanLabel;
                         });
  std::ranges::sort(context.labels);
  context.spans = victim.spans;
  context.is_estimated |= culprit.is_estimated;
  return context;
}

void Blame::KeepSpans(const std::unordered_set<SpanId>& wanted) {
  std::map<Culprit, Total> kept;
  for (const auto& [key, total] : totals_) {
    Culprit culprit = key;
    std::erase_if(culprit.victim.spans,
                  [&](SpanId id) { return !wanted.contains(id); });
    Total& sum = kept[culprit];
    sum = {sum.blocking + total.blocking,
           sum.root_blocking + total.root_blocking};
  }
  totals_ = std::move(kept);
}

void Blame::Write(ProfileData& data,
                  const std::unordered_set<SpanId>* wanted_spans) const {
  Blame settled = *this;
  settled.Settle(data, Nanos::max());
  if (wanted_spans != nullptr) settled.KeepSpans(*wanted_spans);
  std::vector<ProfileData::Sample> samples;
  std::vector<ProfileData::Context> contexts;
  std::vector<ProfileData::OtherValue> values = data.other_values;
  std::erase_if(values, [](const ProfileData::OtherValue& value) {
    return IsBlameValue(value.quantity.type);
  });
  ProfileData::OtherValue blocking = {{kBlockingValue},
                                      std::vector<Weight>(data.samples.size())};
  ProfileData::OtherValue root_blocking = {{kRootBlockingValue},
                                           blocking.weights};
  std::map<ProfileData::Context, uint32_t> context_indexes;
  std::optional<ProfileEditor> editor;
  const auto round = [](double weight) {
    return std::llround(std::min(weight, 1e18));
  };
  for (const auto& [culprit, total] : settled.totals_) {
    if (total.blocking + total.root_blocking < 1) continue;
    uint32_t stack = culprit.stack;
    if (!culprit.frame.empty()) {
      if (!editor) editor.emplace(data);
      const uint32_t location = editor->LocationNamed(culprit.frame);
      stack = data.stacks.Intern({&location, 1});
    }
    const ProfileData::Context context = settled.ContextOf(data, culprit);
    samples.push_back(
        {stack, static_cast<uint32_t>(data.contexts.size()) +
                    FindOrAppend(context_indexes, context, contexts, context)});
    blocking.weights.push_back(round(total.blocking));
    root_blocking.weights.push_back(round(total.root_blocking));
  }
  for (ProfileData::OtherValue& value : values)
    value.weights.resize(blocking.weights.size());
  values.push_back(std::move(blocking));
  values.push_back(std::move(root_blocking));
  data.contexts.reserve(data.contexts.size() + contexts.size());
  data.samples.reserve(data.samples.size() + samples.size());

  // Nothing after this line can throw.
  std::ranges::move(contexts, std::back_inserter(data.contexts));
  data.samples.insert(data.samples.end(), samples.begin(), samples.end());
  data.other_values = std::move(values);
  data.values_before =
      std::min(data.values_before, data.other_values.size() - 2);
}

bool CanRecountBlame(const ProfileData& data) {
  return data.quantity.is_wall() && !data.timeline.empty() &&
         std::ranges::any_of(data.other_values,
                             [](const ProfileData::OtherValue& value) {
                               return IsBlameValue(value.quantity.type);
                             });
}

}  // namespace tickwalk::internal

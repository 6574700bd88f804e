#ifndef TICKWALK_TESTS_SUPPORT_OUTSIDE_H_
#define TICKWALK_TESTS_SUPPORT_OUTSIDE_H_

#include <unistd.h>

#include "outside/outside_reporter.h"
#include "session/session.h"

namespace tickwalk::test {

// The parts that `record -p` puts together, without its ticks.
struct Outside {
  explicit Outside(Unwinder unwinder = Unwinder::kAuto)
      : options{.period = std::chrono::milliseconds(1),
                .max_frames = 512,
                .unwinder = unwinder} {
    reporter.set_sampling(true);
  }

  // Reads this process as if it were another.
  void FollowSelf() {
    reporter.AddThread({self, self, "self"}, /*is_new=*/false);
    reporter.ReadProcess(self, self);
  }
  internal::WalkedStack Walk(const internal::RegisterFile& registers,
                             const internal::CopiedStack& stack) {
    return processes.Walk(self, self, {registers, stack});
  }

  const uint64_t self = static_cast<uint64_t>(getpid());
  const internal::SamplingOptions options;
  const std::unique_ptr<internal::RuleBoard> rules =
      std::make_unique<internal::RuleBoard>();
  internal::OtherProcesses processes{options, *rules,
                                     /*keeps_arguments=*/false};
  internal::Session session{{.period = options.period,
                             .symbolize = false,
                             .keep_times = false,
                             .memory_limit = 1 << 26,
                             .fetch_debug_data = false,
                             .shows_unsampled = true},
                            processes};
  internal::OutsideReporter reporter{options, processes, session};
};

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_OUTSIDE_H_

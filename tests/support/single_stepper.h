// Runs code one instruction at a time with the x86 trap flag. At each, it
// compares the walker's whole answer with a shadow stack that it keeps from the
// calls really executed.
#ifndef TICKWALK_TESTS_SUPPORT_SINGLE_STEPPER_H_
#define TICKWALK_TESTS_SUPPORT_SINGLE_STEPPER_H_

#include <tickwalk/tickwalk.h>

#include <cstddef>
#include <functional>
#include <string>

namespace tickwalk::test {

struct StepOptions {
  size_t max_steps = 1'000'000;  // The rest of the body runs at full speed.
  bool only_at_calls = false;    // Just before and just after each.
  Unwinder unwinder = Unwinder::kAuto;
  std::function<void(const RegisterState&)> on_step = nullptr;  // Signal-safe.
};

struct StepResult {
  size_t steps = 0;
  size_t exact = 0;
  size_t exact_and_complete = 0;
  size_t wrong_but_complete = 0;
  std::string misses;  // The first few, for a failure's message.

  size_t wrong() const { return steps - exact; }
};

StepResult SingleStep(const std::function<void()>& body,
                      const StepOptions& options = {});

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_SINGLE_STEPPER_H_

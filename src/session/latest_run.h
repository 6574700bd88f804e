#ifndef TICKWALK_SESSION_LATEST_RUN_H_
#define TICKWALK_SESSION_LATEST_RUN_H_

#include <memory>
#include <mutex>
#include <utility>

#include "platform/fork_local.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// What a public class has between its Start and its Stop. It is kept after
// Stop, for its status. A forked child has none. Thread-safe.
template <typename Run>
class LatestRun {
 public:
  // Makes a run and starts it, unless the last one `is_running`.
  template <typename Options>
  Status Start(const Options& options, const char* if_running) {
    State& state = state_.Get();
    const std::lock_guard lock(state.mutex);
    if (state.run && state.run->is_running())
      return {StatusCode::kAlreadyRunning, if_running};
    auto run = std::make_shared<Run>(options);
    Status status = run->Start();
    if (status.ok()) state.run = std::move(run);
    return status;
  }

  // Null if none has started.
  std::shared_ptr<Run> Get() {
    State* state = state_.Peek();
    if (state == nullptr) return nullptr;
    const std::lock_guard lock(state->mutex);
    return state->run;
  }

 private:
  struct State {
    std::mutex mutex;
    std::shared_ptr<Run> run;
  };

  ForkLocal<State> state_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_LATEST_RUN_H_

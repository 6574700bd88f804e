#include "tickwalk/continuous_profiler.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/guarded_call.h"
#include "sampling/helper_threads.h"
#include "session/latest_run.h"
#include "session/profile_folder.h"
#include "session/session.h"

namespace tickwalk {

using namespace internal;

namespace internal {

// The time from Start to Stop.
class ContinuousRun {
 public:
  explicit ContinuousRun(ContinuousOptions options)
      : options_(std::move(options)) {}
  ~ContinuousRun() { Stop(); }

  Status Start() {
    if (!options_.callback && options_.folder.empty())
      return Refusal("set a callback or a folder for the profiles");
    if (options_.interval < std::chrono::milliseconds(10) ||
        options_.interval > std::chrono::hours(24))
      return Refusal("the interval is out of range: use 10 ms to a day");
    Status status = options_.folder.empty() ? Status() : folder_.Prepare();
    if (status.ok()) status = profiler_.Start();
    if (status.ok()) thread_ = StartUnsampledThread(nullptr, [this] { Run(); });
    return status;
  }

  // Any number of threads may call it, but not its own.
  void Stop() {
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
    }
    changed_.notify_all();
    const std::lock_guard lock(join_mutex_);
    if (thread_.joinable()) thread_.join();
  }

  bool is_own_thread() const {
    return own_thread_.load() == std::this_thread::get_id();
  }
  // Its own thread still runs the last callback after a Stop.
  bool is_running() const {
    const std::lock_guard lock(mutex_);
    return !is_stopping_ || is_own_thread();
  }
  Status status() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }

 private:
  void Run() {
    own_thread_.store(std::this_thread::get_id());
    const TimePoint start = Clock::now();
    for (bool is_last = false; !is_last;) {
      const TimePoint next =
          NextWindowEnd(start, options_.interval, Clock::now());
      {
        std::unique_lock lock(mutex_);
        is_last =
            changed_.wait_until(lock, next, [this] { return is_stopping_; });
      }
      const Profile profile = is_last ? profiler_.Stop() : profiler_.Flush();
      Note(profile.status());
      if (!options_.folder.empty())
        Note(GuardedCall([&] { return folder_.Save(profile); }));
      if (!options_.callback) continue;
      Note(GuardedCall([&] {
        options_.callback(profile);
        return Status();
      }));
    }
    own_thread_.store({});
  }

  void Note(Status status) {
    const std::lock_guard lock(mutex_);
    if (!status.ok()) status_ = std::move(status);
  }

  const ContinuousOptions options_;
  Profiler profiler_{options_.profiler};
  ProfileFolder folder_{options_.folder, options_.max_files,
                        options_.max_bytes};
  std::mutex join_mutex_;
  std::thread thread_;
  std::atomic<std::thread::id> own_thread_;
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  bool is_stopping_ = false;
  Status status_;
};

}  // namespace internal

class ContinuousProfiler::Impl : public LatestRun<ContinuousRun> {};

ContinuousProfiler::ContinuousProfiler() noexcept
    : impl_(new (std::nothrow) Impl) {}
ContinuousProfiler::~ContinuousProfiler() { static_cast<void>(Stop()); }

Status ContinuousProfiler::Start(const ContinuousOptions& options) noexcept {
  if (!impl_) return OutOfMemory();
  return GuardedCall(
      [&] { return impl_->Start(options, "the profiler is already running"); });
}

Status ContinuousProfiler::Stop() noexcept {
  return GuardedCall([this] {
    const auto run = impl_ ? impl_->Get() : nullptr;
    if (!run) return Status();
    if (run->is_own_thread())
      return Refusal("Stop cannot be called from the callback");
    run->Stop();
    return run->status();
  });
}

Status ContinuousProfiler::status() const noexcept {
  return GuardedCall([this] {
    const auto run = impl_ ? impl_->Get() : nullptr;
    return run ? run->status() : Status();
  });
}

}  // namespace tickwalk

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/guarded_call.h"
#include "model/text.h"
#include "push/ingest_client.h"
#include "sampling/heap_sampler.h"
#include "sampling/helper_threads.h"
#include "session/latest_run.h"
#include "session/packed_profile.h"
#include "session/profile_folder.h"
#include "tickwalk/push.h"

namespace tickwalk {

using namespace internal;
using namespace std::chrono_literals;

namespace internal {

// The time from Start to Stop. Profiles are sent in order, so one that has to
// be tried again holds up the others.
class PushRun {
 public:
  explicit PushRun(const PushOptions& options)
      : options_(options),
        folder_(options.unsent_folder, SIZE_MAX, options.max_unsent_bytes) {}
  ~PushRun() { Stop(); }

  Status Start() {
    if (options_.timeout < 1ms || options_.timeout > 1h)
      return Refusal("the timeout is out of range: use 1 ms to an hour");
    Credentials credentials;
    Status status = ReadCredentials(options_.credentials_file, &credentials);
    if (status.ok())
      status =
          client_.Open(options_.url, std::move(credentials), options_.timeout);
    if (status.ok()) thread_ = StartUnsampledThread(nullptr, [this] { Run(); });
    return status;
  }

  Status Push(const Profile& profile) {
    const auto packed = std::make_shared<PackedProfile>();
    Status status =
        GuardedCall([&] { return PackProfile(profile, packed.get()); });
    std::unique_lock lock(mutex_);
    if (status.ok() && is_stopping())
      status = Refusal("the pusher has stopped");
    if (!status.ok()) {
      GiveUp(*packed, status.message(), lock);
      return status;
    }
    queue_.push_back(packed);
    queued_bytes_ += packed->size();
    changed_.notify_all();
    // The first may be on its way.
    while (queue_.size() > 1 && queued_bytes_ > options_.max_queued_bytes)
      GiveUp(*Dequeue(1), DescribeProblem(), lock);
    return {};
  }

  void Stop() {
    {
      const std::lock_guard lock(mutex_);
      deadline_ = std::min<TimePoint>(deadline_, Clock::now() + 2s);
    }
    changed_.notify_all();
    const std::lock_guard lock(join_mutex_);
    if (thread_.joinable()) thread_.join();
  }

  bool is_running() const {
    const std::lock_guard lock(mutex_);
    return !is_stopping();
  }
  PushStats stats() const {
    const std::lock_guard lock(mutex_);
    PushStats stats = stats_;
    stats.queued = queue_.size();
    return stats;
  }
  Status status() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  static constexpr Nanos kFirstPause = 250ms;
  static constexpr Nanos kLongestPause = 30s;

  bool is_stopping() const { return deadline_ != TimePoint::max(); }

  std::string DescribeProblem() const noexcept {
    return ValueOrEmpty([this] {
      return problem_.empty() ? std::string("the server is too slow")
                              : problem_;
    });
  }

  std::shared_ptr<PackedProfile> Dequeue(std::ptrdiff_t index) {
    std::shared_ptr<PackedProfile> packed = std::move(queue_.begin()[index]);
    queue_.erase(queue_.begin() + index);
    queued_bytes_ -= packed->size();
    return packed;
  }

  // It lets go of the lock while it writes.
  void GiveUp(const PackedProfile& packed, const std::string& cause,
              Lock& lock) noexcept {
    size_t removed = 0;
    lock.unlock();
    const Status saved = packed.file.empty() ? OutOfMemory() : GuardedCall([&] {
      const std::lock_guard one_writer(folder_mutex_);
      Status status = folder_.Prepare();
      return status.ok() ? folder_.Write(packed.file, &removed) : status;
    });
    lock.lock();
    ++(saved.ok() ? stats_.kept : stats_.dropped);
    stats_.removed += removed;
    status_ = GuardedCall([&] {
      return Status(
          StatusCode::kIoError,
          saved.ok()
              ? fmt::format("a profile was not sent, and is kept in '{}': {}",
                            Printable(folder_.path().string()), cause)
              : fmt::format("a profile was not sent, and is lost: {}; {}",
                            cause, saved.message()));
    });
  }

  IngestClient::Answer Send(const IngestRequest& request, Lock& lock) {
    lock.unlock();
    IngestClient::Answer answer;
    const Status status = GuardedCall([&] {
      answer = client_.Send(request, [this] {
        const std::lock_guard own_lock(mutex_);
        return Clock::now() >= deadline_;
      });
      return Status();
    });
    lock.lock();
    return status.ok() ? std::move(answer)
                       : IngestClient::Answer{OutOfMemory().message(), true};
  }

  // Stopping cuts a pause short, unless the server has asked for it.
  void Pause(Nanos asked, Lock& lock) {
    const TimePoint start = Clock::now();
    const bool was_stopping = is_stopping();
    changed_.wait_until(
        lock,
        std::min<TimePoint>(start + std::max(Unevenly(pause_), asked),
                            deadline_),
        [&] { return is_stopping() != was_stopping; });
    changed_.wait_until(lock, std::min<TimePoint>(start + asked, deadline_),
                        [] { return false; });
    pause_ = is_stopping() != was_stopping
                 ? kFirstPause
                 : std::min(2 * pause_, kLongestPause);
  }

  // Returns whether the server has taken all of it.
  bool Deliver(const PackedProfile& packed, Lock& lock) {
    for (auto request = packed.requests.begin();
         request != packed.requests.end();) {
      if (Clock::now() >= deadline_) return false;
      IngestClient::Answer answer = Send(*request, lock);
      problem_ = std::move(answer.problem);
      if (problem_.empty()) {
        ++request;
        pause_ = kFirstPause;
      } else if (answer.may_pass) {
        Pause(answer.retry_after, lock);
      } else {
        return false;
      }
    }
    return true;
  }

  void Run() {
    Lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [this] { return !queue_.empty() || is_stopping(); });
      if (queue_.empty()) return;
      const bool is_sent = Deliver(*queue_.front(), lock);
      const std::shared_ptr<PackedProfile> packed = Dequeue(0);
      is_sent ? void(++stats_.sent) : GiveUp(*packed, DescribeProblem(), lock);
    }
  }

  const PushOptions options_;
  IngestClient client_;  // The thread's own.
  std::mutex folder_mutex_;
  ProfileFolder folder_;
  std::mutex join_mutex_;
  std::thread thread_;
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::deque<std::shared_ptr<PackedProfile>> queue_;
  uint64_t queued_bytes_ = 0;
  TimePoint deadline_ = TimePoint::max();
  Nanos pause_ = kFirstPause;
  std::string problem_;  // Of the last request.
  PushStats stats_;
  Status status_;
};

}  // namespace internal

class Pusher::Impl : public LatestRun<PushRun> {};

Pusher::Pusher() noexcept : impl_(new (std::nothrow) Impl) {}
Pusher::~Pusher() { static_cast<void>(Stop()); }

Status Pusher::Start(const PushOptions& options) noexcept {
  if (!impl_) return OutOfMemory();
  return GuardedCall([&] {
    const HeapIgnored not_the_hosts;
    return impl_->Start(options, "the pusher is already running");
  });
}

Status Pusher::Push(const Profile& profile) noexcept {
  return GuardedCall([&] {
    const HeapIgnored not_the_hosts;
    const auto run = impl_ ? impl_->Get() : nullptr;
    return run ? run->Push(profile)
               : Refusal("the pusher has not been started");
  });
}

Status Pusher::Stop() noexcept {
  return GuardedCall([this] {
    if (const auto run = impl_ ? impl_->Get() : nullptr) run->Stop();
    return status();
  });
}

PushStats Pusher::stats() const noexcept {
  const auto run = impl_ ? impl_->Get() : nullptr;
  return run ? run->stats() : PushStats();
}

Status Pusher::status() const noexcept {
  return GuardedCall([this] {
    const auto run = impl_ ? impl_->Get() : nullptr;
    return run ? run->status() : Status();
  });
}

}  // namespace tickwalk

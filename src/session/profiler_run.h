#ifndef TICKWALK_SESSION_PROFILER_RUN_H_
#define TICKWALK_SESSION_PROFILER_RUN_H_

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "platform/pages.h"
#include "sampling/heap_sampler.h"
#include "sampling/process_sampler.h"
#include "sampling/thread_finder.h"
#include "session/own_process.h"
#include "session/plans.h"
#include "session/ring_source.h"
#include "session/session.h"

namespace tickwalk::internal {

// A Profiler from Start to Stop: this process's sampler, a session, and the
// thread that polls both. Its owner makes one call at a time.
class ProfilerRun {
 public:
  ProfilerRun(const SamplingPlan& sampling, const AggregationPlan& aggregation);
  ~ProfilerRun() { Stop(); }
  ProfilerRun(const ProfilerRun&) = delete;
  ProfilerRun& operator=(const ProfilerRun&) = delete;

  Status Start();
  void Stop() noexcept;
  bool is_running() const { return thread_.joinable(); }
  // All that was sampled since the last call. If it throws, that is kept.
  RawProfile Take();

  // For a flight recorder. Call it before Start: the thread then ends a window
  // every `length`, and keeps the latest `count` of them.
  void KeepWindows(Nanos length, size_t count);
  // Those windows, and the one that is under way, oldest first. They stay here,
  // so do not change them.
  std::vector<RawProfile> RecentWindows();

 private:
  Status StartHeapSampler(const HeapLink& link);
  void Run();
  TimePoint Poll();
  void MoveToFreeSignal();
  RawProfile TakeLocked();
  void RotateWindows();

  const SampleBuffer::Shape shape_;
  const Pages memory_;  // Most of it is never touched.
  const SampleBuffer buffer_;
  const std::unique_ptr<ThreadFinder> finder_ =
      ThreadFinder::Make(CurrentThreadId());
  std::thread thread_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable has_tried_source_;
  bool is_stopping_ = false;
  std::optional<Status> source_status_;  // Unset until the thread has tried.
  std::unique_ptr<ProcessSampler> sampler_;
  std::optional<HeapSampler> heap_;
  OwnProcess process_;
  Session session_;
  RingSource ring_;
  const char* failure_ = nullptr;  // For the next profile.
  bool has_given_up_ = false;
  TimePoint next_refresh_;
  Nanos window_length_{};
  size_t max_windows_ = 0;
  std::deque<RawProfile> windows_;
  TimePoint next_rotation_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_PROFILER_RUN_H_

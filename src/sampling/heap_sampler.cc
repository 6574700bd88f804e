#include "sampling/heap_sampler.h"

#include <thread>

#include "base/cancellation.h"
#include "platform/dynamic_library.h"
#include "sampling/sample_record.h"

namespace tickwalk::internal {
namespace {

// The registers of its caller, but for the frame pointer.
TICKWALK_NOINLINE RegisterState CallersRegisters() {
  return {ToPointer(TICKWALK_RETURN_ADDRESS()),
          ToPointer(TICKWALK_CALLERS_SP())};
}

}  // namespace

constinit std::atomic<const HeapLink*> current_heap_link{nullptr};

const HeapLink* FindHeapWrappers() noexcept {
  const auto find = reinterpret_cast<const HeapLink* (*)()>(FindLibrarySymbol(
      nullptr, TICKWALK_NAME_OF(TICKWALK_HEAP_LINK_FUNCTION)));
  if (find == nullptr) return nullptr;
  current_heap_link.store(find());
  return current_heap_link.load();
}

HeapIgnored::HeapIgnored() noexcept
    : link_(current_heap_link.load()),
      was_ignored_(link_ != nullptr && link_->set_ignored(true)) {}

HeapIgnored::~HeapIgnored() {
  if (link_ != nullptr) link_->set_ignored(was_ignored_);
}

// A reader that was stopped or killed holds the program up only once.
template <typename Write>
bool HeapSampler::Insist(bool may_wait, Write write) {
  constexpr int kPatienceInMilliseconds = 1000;
  for (int waited = 0; buffer_.state() != SampleBuffer::State::kClosed;
       ++waited) {
    if (write()) {
      is_reader_stuck_.store(false, std::memory_order_relaxed);
      return true;
    }
    if (waited == kPatienceInMilliseconds)
      is_reader_stuck_.store(true, std::memory_order_relaxed);
    if (!may_wait || is_reader_stuck_.load(std::memory_order_relaxed)) break;
    const CancellationDisabled no_cancellation;
    plan_.wake_reader(plan_.wake_argument);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

bool HeapSampler::Allocated(void* self, const HeapBlock& block,
                            uintptr_t caller) noexcept {
  HeapSampler& sampler = *static_cast<HeapSampler*>(self);
  if (sampler.buffer_.state() != SampleBuffer::State::kOpen) return false;
  RegisterState registers = CallersRegisters();
  registers.fp = TICKWALK_FRAME_POINTER();
  const bool is_written = sampler.Insist(/*may_wait=*/true, [&] {
    return WriteAllocationRecord(sampler.buffer_, sampler.plan_, registers,
                                 caller, block);
  });
  if (!is_written && sampler.buffer_.state() == SampleBuffer::State::kOpen)
    sampler.buffer_.CountHeapLoss(/*is_of_free=*/false);
  return is_written;
}

void HeapSampler::Freed(void* self, uint64_t id, uint64_t bytes,
                        bool may_wait) noexcept {
  HeapSampler& sampler = *static_cast<HeapSampler*>(self);
  if (!sampler.Insist(may_wait,
                      [&] {
                        return WriteHeapRecord(sampler.buffer_, sampler.plan_,
                                               HeapNews::kFreed, id, bytes);
                      }) &&
      sampler.buffer_.state() != SampleBuffer::State::kClosed)
    sampler.buffer_.CountHeapLoss(/*is_of_free=*/true);
}

Status HeapSampler::Start(bool sees_malloc) {
  const HeapNews news = link_.sees_malloc == nullptr
                            ? HeapNews::kStartedWithoutWrappers
                        : sees_malloc ? HeapNews::kStarted
                                      : HeapNews::kStartedPastMalloc;
  Insist(/*may_wait=*/true,
         [&] { return WriteHeapRecord(buffer_, plan_, news); });
  if (link_.listen(&listener_, plan_.heap_interval)) return {};
  return {StatusCode::kAlreadyRunning,
          "eight profilers sample the heap already"};
}

void HeapSampler::Abandon() noexcept {
  Stop();
  if (!Insist(/*may_wait=*/true, [&] {
        return WriteHeapRecord(buffer_, plan_, HeapNews::kAbandoned);
      }))
    buffer_.CountHeapLoss(/*is_of_free=*/true);
}

}  // namespace tickwalk::internal

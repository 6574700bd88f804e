#include "sampling/own_thread_view.h"

#include <atomic>
#include <utility>

#include "guests/own_guest.h"
#include "platform/dynamic_library.h"
#include "platform/thread.h"
#include "sampling/wait_cause.h"

namespace tickwalk::internal {
namespace {

// Stored with release and loaded with acquire. It is never freed.
constinit std::atomic<const LockFunctions*> own_lock_functions{nullptr};

class OwnThreadView final : public ThreadView, private WaitScene {
 public:
  OwnThreadView(const SampledThread::Setup& setup, SampledThread& ticks)
      : id_(setup.id),
        plan_(setup.plan),
        buffer_(setup.buffer),
        ticks_(ticks) {}

  std::optional<Nanos> CpuTime() noexcept override {
    return ThreadCpuTime(id_);
  }
  TimePoint Now() noexcept override { return Clock::now(); }
  std::optional<Nanos> RunnableTime() override {
    return ThreadRunnableTime(id_);
  }

  bool WalkIfWaiting() override {
    const ThreadWait wait = QueryThreadWait(id_, plan_.are_waits_hidden);
    if (!wait.is_waiting) return false;
    walked_.Walk(buffer_, plan_, id_, wait, *this);
    if (const TimePoint now = Clock::now(); now >= rename_at_) {
      const std::string name = ThreadName(id_);
      if (!name.empty()) name_ = ToShortName(name);
      rename_at_ = now + std::chrono::milliseconds(100);
    }
    return true;
  }
  void KeepWalk() noexcept override { kept_ = std::exchange(walked_, {}); }
  void Write(TimePoint end, Charge charge, Holder holder) noexcept override {
    kept_.Write(buffer_, plan_, id_, name_, end, charge, holder);
  }
  HolderSighting LookForHolder() noexcept override {
    return kept_.cause().LookForHolder(*this);
  }

  void OweRunnableTime(Nanos time) noexcept override {
    ticks_.OweRunnableTime(time);
  }
  Nanos TakeOwedTime() noexcept override { return ticks_.TakeOwedTime({}); }

 private:
  size_t Read(uintptr_t from, void* to, size_t size) noexcept override {
    return CopyReadablePart(from, to, size);
  }
  GuestList Guests() override { return OwnGuests(); }
  const LockFunctions* LockFunctionsAt(uintptr_t /*pc*/) override {
    return own_lock_functions.load(std::memory_order_acquire);
  }
  ThreadId FindThread(uint32_t inner_id,
                      bool may_be_in_other_process) override {
    return ThreadExists(inner_id) ||
                   (may_be_in_other_process && AnyProcessHasThread(inner_id))
               ? inner_id
               : 0;
  }
  uint64_t FindChild(uint32_t inner_id) override { return inner_id; }
  uint64_t process() override { return plan_.process; }

  const ThreadId id_;
  const SamplingPlan& plan_;
  const SampleBuffer& buffer_;
  SampledThread& ticks_;
  ShortName name_ = {};
  TimePoint rename_at_;
  WaitRecord walked_;
  WaitRecord kept_;
};

}  // namespace

void FindOwnLockFunctions() {
  if (own_lock_functions.load(std::memory_order_acquire) != nullptr) return;
  auto found = std::make_unique<LockFunctions>(
      [](const char* name) {
        const uintptr_t address = ToAddress(FindLibrarySymbol(nullptr, name));
        return std::vector<uintptr_t>(address != 0 ? 1 : 0, address);
      },
      AddressSpace::Own());
  if (const LockFunctions* none = nullptr;
      own_lock_functions.compare_exchange_strong(none, found.get()))
    static_cast<void>(found.release());
}

std::unique_ptr<ThreadView> ViewOwnThread(const SampledThread::Setup& setup,
                                          SampledThread& ticks) {
  return std::make_unique<OwnThreadView>(setup, ticks);
}

}  // namespace tickwalk::internal

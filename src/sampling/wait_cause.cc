#include "sampling/wait_cause.h"

#include "base/guarded_call.h"

namespace tickwalk::internal {
namespace {

MemoryReader ReaderOf(WaitScene& scene) {
  return [&scene](uintptr_t from, void* to, size_t size) {
    return scene.Read(from, to, size);
  };
}

}  // namespace

WaitCause::WaitCause(WaitScene& scene, const ThreadWait& wait,
                     const NativeStack& stack) {
  WaitCall call = DecodeWaitCall(stack.thread, wait, ReaderOf(scene));
  if (call.kind == WaitCall::Kind::kFile) {
    awaited_ = std::move(call.file);
  } else if (call.kind == WaitCall::Kind::kChild) {
    awaited_ = {{Awaited::Kind::kNamed}, kChildName};
    const uint64_t child = call.child != 0 ? scene.FindChild(call.child) : 0;
    child_ = child != 0 ? Holder::Thread(child)
                        : Holder{static_cast<uint32_t>(scene.process()),
                                 Holder::Kind::kChildren};
  } else if (call.kind != WaitCall::Kind::kOther) {
    IdentifyFutex(scene, call, stack);
  }
}

void WaitCause::IdentifyFutex(WaitScene& scene, const WaitCall& call,
                              const NativeStack& stack) {
  const GuestList guests =
      stack.places != nullptr ? scene.Guests() : GuestList();
  const char* name = nullptr;
  for (const auto& [runtime, guest] : guests.entries()) {
    const GuestLock lock = guest->FindAwaitedLock(scene, stack, call.futex);
    if (lock.address == 0) continue;
    guest_ = guest;
    lock_.address = lock.address;
    name = lock.global_name;
    break;
  }
  if (guest_ == nullptr) {
    const LockFunctions* functions =
        stack.frames.empty()
            ? nullptr
            : scene.LockFunctionsAt(ToAddress(stack.frames[0]));
    lock_ = functions != nullptr ? functions->Identify(call, stack.frames)
                                 : LibraryLock{.address = call.futex};
    if (lock_.kind == LibraryLock::Kind::kThreadEnd) name = kJoinName;
    is_shared_ = call.is_shared && name == nullptr;
  }
  awaited_ = name != nullptr ? Awaited{{Awaited::Kind::kNamed}, name}
                             : Awaited{{.kind = Awaited::Kind::kVariable,
                                        .address = lock_.address},
                                       {}};
}

HolderSighting WaitCause::LookForHolder(WaitScene& scene) const noexcept {
  if (guest_ == nullptr && lock_.kind == LibraryLock::Kind::kOwnerless)
    return {child_};
  return ValueOrEmpty([&] {
    // The process may have lost its runtime since, as by exec.
    const GuestList guests = guest_ != nullptr ? scene.Guests() : GuestList();
    Holder holder;
    if (guest_ == nullptr) holder = lock_.ReadHolder(ReaderOf(scene));
    if (std::ranges::count(guests.entries(), guest_,
                           &GuestList::Entry::guest) != 0)
      holder = guest_->ReadHolder(scene, lock_.address);
    if (holder.is_thread()) {
      const ThreadId id = scene.FindThread(holder.id, is_shared_);
      holder =
          id != 0 ? Holder{static_cast<uint32_t>(id), holder.kind} : Holder();
    }
    // A named lock, such as a runtime's global one, is held for long and cannot
    // outlive its holder.
    if (awaited_.kind == Awaited::Kind::kNamed) return HolderSighting{holder};
    return HolderSighting{holder, lock_.address, /*is_lasting=*/false};
  });
}

}  // namespace tickwalk::internal

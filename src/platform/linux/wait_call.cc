#include "platform/wait_call.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <string_view>

#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"

namespace tickwalk::internal {
namespace {

using FileKind = Awaited::Kind;

WaitCall DecodeFutex(const ThreadWait& wait) {
  // Older headers lack some of these.
  enum Operation : uintptr_t {
    kWait = 0,
    kLockPi = 6,
    kWaitBitset = 9,
    kLockPi2 = 13
  };
  constexpr uintptr_t kOperationMask = 127;
  constexpr uintptr_t kPrivate = 128;
  const uintptr_t operation = wait.arguments[1] & kOperationMask;
  WaitCall call;
  if (operation == kWait || operation == kWaitBitset)
    call.kind = WaitCall::Kind::kFutex;
  if (operation == kLockPi || operation == kLockPi2)
    call.kind = WaitCall::Kind::kOwnedFutex;
  call.futex = wait.arguments[0];
  call.expected = static_cast<uint32_t>(wait.arguments[2]);
  call.is_shared = (wait.arguments[1] & kPrivate) == 0;
  call.is_plain = operation == kWait;
  return call;
}

// An id of 0 or less stands for a group of children.
WaitCall WaitForChild(uintptr_t id) {
  WaitCall call;
  call.kind = WaitCall::Kind::kChild;
  call.child = static_cast<uint32_t>(std::max(static_cast<int32_t>(id), 0));
  return call;
}

std::string ThreadFolder(ThreadId thread) {
  const std::string id = std::to_string(thread);
  return "/proc/" + id + "/task/" + id;
}

WaitCall WaitForFile(ThreadId thread, uintptr_t descriptor,
                     AwaitedFacts facts) {
  WaitCall call;
  if (!MayCall(RiskyCall::kReadLink)) return call;
  call.file = {facts,
               ReadProcLink(ThreadFolder(thread) + "/fd/" +
                            std::to_string(static_cast<int32_t>(descriptor)))};
  if (!call.file.name.empty()) call.kind = WaitCall::Kind::kFile;
  return call;
}

WaitCall WaitForStream(ThreadId thread, uintptr_t descriptor, bool is_write) {
  WaitCall call = WaitForFile(thread, descriptor, {FileKind::kPipe, is_write});
  const std::string& name = call.file.name;
  if (name.starts_with("socket:")) call.file.kind = FileKind::kSocket;
  // A named pipe has a path like any file, but the kernel's function tells.
  const bool is_stream =
      name.starts_with("socket:") || name.starts_with("pipe:") ||
      (name.starts_with('/') &&
       ProcFile(ThreadFolder(thread) + "/wchan").ReadText().find("pipe_") !=
           std::string::npos);
  return is_stream ? call : WaitCall();
}

// Only a wait for one descriptor, in one direction, has one other end.
WaitCall DecodePoll(ThreadId thread, const ThreadWait& wait,
                    const MemoryReader& read) {
  pollfd entry = {};
  if (wait.arguments[1] != 1 ||
      read(wait.arguments[0], &entry, sizeof entry) != sizeof entry)
    return {};
  const bool is_write = (entry.events & POLLOUT) != 0;
  if (is_write == ((entry.events & POLLIN) != 0)) return {};
  return WaitForStream(thread, static_cast<uintptr_t>(entry.fd), is_write);
}

WaitCall DecodeRangeLock(ThreadId thread, const ThreadWait& wait,
                         const MemoryReader& read) {
  struct {  // The same on every CPU, for a call with 64-bit offsets.
    int16_t type, whence;
    int64_t start, length;
  } range = {};
  if (read(wait.arguments[2], &range, sizeof range) != sizeof range) return {};
  // A range that is relative to the file's position or size is not known, and
  // is left empty.
  const bool is_known =
      range.whence == SEEK_SET && range.start >= 0 && range.length >= 0;
  const auto start = static_cast<uint64_t>(range.start);
  return WaitForFile(
      thread, wait.arguments[0],
      {FileKind::kRangeLock, range.type == F_WRLCK,
       is_known ? start : UINT64_MAX,
       !is_known           ? 0
       : range.length == 0 ? UINT64_MAX
                           : start + static_cast<uint64_t>(range.length) - 1});
}

}  // namespace

WaitCall DecodeWaitCall(ThreadId thread, const ThreadWait& wait,
                        const MemoryReader& read) {
  const std::string name = SystemCallName(wait.system_call);
  const auto is_one_of =
      [&name](std::initializer_list<std::string_view> names) {
        return std::ranges::find(names, name) != names.end();
      };
  const auto& [first, second, third] = wait.arguments;
  if (is_one_of({"futex", "futex_time64"})) return DecodeFutex(wait);
  if (is_one_of({"wait4", "waitpid"})) return WaitForChild(first);
  if (name == "waitid") return WaitForChild(first == P_PID ? second : 0);
  if (is_one_of({"read", "readv", "recv", "recvfrom", "recvmsg"}))
    return WaitForStream(thread, first, /*is_write=*/false);
  if (is_one_of({"write", "writev", "send", "sendto", "sendmsg", "sendfile"}))
    return WaitForStream(thread, first, /*is_write=*/true);
  if (is_one_of({"poll", "ppoll", "ppoll_time64"}))
    return DecodePoll(thread, wait, read);
  if (name == "flock")
    return WaitForFile(thread, first,
                       {FileKind::kWholeFileLock, (second & LOCK_EX) != 0});
  // Of all that this call does, only taking a lock waits.
  if (name == (sizeof(void*) == 8 ? "fcntl" : "fcntl64"))
    return DecodeRangeLock(thread, wait, read);
  return {};
}

}  // namespace tickwalk::internal

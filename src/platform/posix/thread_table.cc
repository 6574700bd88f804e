#include "platform/posix/thread_table.h"

#include <cerrno>
#include <system_error>

#include "platform/posix/system.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

ThreadEntry FindEntry(ThreadId thread) {
  for (ThreadEntry& entry : ReadThreadTable()) {
    if (entry.id == thread) return std::move(entry);
  }
  return {thread, {}, true};
}

}  // namespace

Status ListThreads(std::vector<ThreadId>* threads) {
  threads->clear();
  for (const ThreadEntry& entry : ReadThreadTable())
    threads->push_back(entry.id);
  if (!threads->empty()) return {};
  return {StatusCode::kSystemError,
          "cannot list threads: " + std::generic_category().message(errno)};
}

bool ThreadExists(ThreadId thread) noexcept {
  return SendTickSignal(thread, 0);
}

std::string ThreadName(ThreadId thread) { return FindEntry(thread).name; }

ShortName CurrentThreadName() noexcept { return {}; }

ThreadActivity QueryThreadActivity(ThreadId thread, int /*signal*/) {
  return {FindEntry(thread).runnable, false};
}

}  // namespace tickwalk::internal

#include "runtime/code_events.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <deque>
#include <mutex>
#include <utility>

#include "base/guarded_call.h"
#include "platform/fork_local.h"
#include "platform/memory.h"
#include "runtime/agent_link.h"
#include "runtime/code_index.h"
#include "runtime/code_log.h"

namespace tickwalk {
namespace internal {
namespace {

std::string Hex(uintptr_t address) {
  char text[24];
  std::snprintf(text, sizeof text, "0x%" PRIxPTR, address);
  return text;
}

// The only writer of the code index. It also keeps removed code, and perf's
// files.
class CodeEvents {
 public:
  static CodeEvents& Get() {
    static CodeEvents& events = *new CodeEvents;
    return events;
  }
  std::mutex& mutex() { return mutex_; }

  // With `leaving`, the code is moving from there.
  Status Place(std::shared_ptr<const CodeInfo> info, uintptr_t start,
               const PlacedCode* leaving) {
    const AddressRange range = {start, start + info->description.size};
    const std::string& name = info->description.name;
    if (start == 0 || range.empty())
      return {StatusCode::kInvalidArgument,
              "code '" + name + "' cannot lie at " + Hex(start)};
    const PlacedCode* other = code_index.FindOverlap(range);
    if (other != nullptr && other == leaving) {
      other = leaving->range.end < range.end
                  ? code_index.FindOverlap({leaving->range.end, range.end})
                  : nullptr;
    }
    if (other != nullptr) {
      return {StatusCode::kInvalidArgument,
              "code '" + name + "' at " + Hex(start) + " overlaps '" +
                  other->info->description.name + "' at " +
                  Hex(other->range.begin)};
    }
    if (leaving != nullptr) Remove(leaving);
    auto* placed = new PlacedCode{range, std::move(info), Clock::now()};
    code_index.Insert(std::unique_ptr<PlacedCode>(placed));
    return ForEachLog(
        [placed](std::unique_ptr<CodeLog>& log) { return Log(*log, *placed); });
  }

  void Remove(const PlacedCode* code) {
    if (code->was_sampled.load(std::memory_order_relaxed)) {
      if (past_.size() == kMaxRememberedCode) past_.pop_front();
      past_.push_back({code->range, code->info, code->since, Clock::now()});
    }
    code_index.Erase(code);
  }

  CodeSite Find(uintptr_t address, TimePoint time) const {
    const PlacedCode* live = code_index.FindOverlap({address, address + 1});
    if (live != nullptr && live->since <= time)
      return {live->range, live->info, live->since,
              std::max(time, Clock::now())};
    auto past = std::partition_point(
        past_.begin(), past_.end(),
        [time](const CodeSite& code) { return code.until < time; });
    past = std::find_if(past, past_.end(), [&](const CodeSite& code) {
      return code.range.Contains(address) && code.since <= time;
    });
    return past != past_.end() ? *past : CodeSite{};
  }

  enum LogKind { kPerfMap, kJitDump, kLogKinds };

  template <typename Opener>
  Status StartLog(LogKind kind, Opener open) {
    std::unique_ptr<CodeLog>& slot = logs_.Get().files[kind];
    if (slot)
      return {StatusCode::kAlreadyRunning,
              "that file is already being written"};
    std::unique_ptr<CodeLog> log;
    if (Status status = open(&log); !status.ok()) return status;
    for (const PlacedCode* code : code_index.List()) {
      if (Status status = Log(*log, *code); !status.ok()) return status;
    }
    slot = std::move(log);
    return {};
  }

  // Closes each log for which `action` fails, and returns a failure if any did.
  template <typename Action>
  Status ForEachLog(Action action) {
    Status result;
    for (std::unique_ptr<CodeLog>& log : logs_.Get().files) {
      Status status = log ? action(log) : Status();
      if (status.ok()) continue;
      log.reset();
      result = std::move(status);
    }
    return result;
  }

 private:
  struct Logs {
    std::unique_ptr<CodeLog> files[kLogKinds];
  };

  // A child inherits the code, so the index must be whole when it forks.
  CodeEvents() {
    CallAroundFork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); });
    CallInForkedChild([] { code_index.ForgetReaders(); });
  }

  static Status Log(CodeLog& log, const PlacedCode& code) {
    return code.info->description.kind == CodeKind::kBytecode ? Status()
                                                              : log.Write(code);
  }

  std::mutex mutex_;           // Guards all below, and changes to the index.
  std::deque<CodeSite> past_;  // By `until`.
  ForkLocal<Logs> logs_;
};

template <typename Body>
Status WithEvents(Body body) noexcept {
  Status status = GuardedCall([&] {
    CodeEvents& events = CodeEvents::Get();
    const std::lock_guard lock(events.mutex());
    return body(events);
  });
  MarkInitialized(status);
  return status;
}

template <typename Body>
Status WithCodeAt(const void* start, const char* verb, Body body) noexcept {
  return WithEvents([&](CodeEvents& events) -> Status {
    const uintptr_t address = ToAddress(start);
    const PlacedCode* code = code_index.FindOverlap({address, address + 1});
    if (code != nullptr && code->range.begin == address)
      return body(events, code);
    return {StatusCode::kInvalidArgument, std::string("cannot ") + verb +
                                              " unknown code: none starts at " +
                                              Hex(address)};
  });
}

}  // namespace

CodeSite FindCodeAt(uintptr_t address, TimePoint time) {
  CodeEvents& events = CodeEvents::Get();
  const std::lock_guard lock(events.mutex());
  return events.Find(address, time);
}

}  // namespace internal

using namespace internal;

Status CodeCreated(CodeDescription code) noexcept {
  LinkWithAgent();
  return WithEvents([&](CodeEvents& events) {
    const uintptr_t start = ToAddress(code.start);
    std::shared_ptr<const CodeInfo> info;
    Status status = CodeInfo::Create(std::move(code), &info);
    return status.ok() ? events.Place(std::move(info), start, nullptr) : status;
  });
}

Status CodeMoved(const void* old_start, const void* new_start) noexcept {
  return WithCodeAt(
      old_start, "move", [&](CodeEvents& events, const PlacedCode* code) {
        return events.Place(code->info, ToAddress(new_start), code);
      });
}

Status CodeDeleted(const void* start) noexcept {
  return WithCodeAt(start, "delete",
                    [](CodeEvents& events, const PlacedCode* code) {
                      events.Remove(code);
                      return Status();
                    });
}

Status StartPerfMap() noexcept {
  return WithEvents([](CodeEvents& events) {
    return events.StartLog(CodeEvents::kPerfMap, OpenPerfMap);
  });
}

Status StartJitDump(const std::string& folder) noexcept {
  return WithEvents([&](CodeEvents& events) {
    return events.StartLog(CodeEvents::kJitDump,
                           [&](std::unique_ptr<CodeLog>* log) {
                             return OpenJitDump(folder, log);
                           });
  });
}

Status StopPerfFiles() noexcept {
  return WithEvents([](CodeEvents& events) {
    return events.ForEachLog([](std::unique_ptr<CodeLog>& log) {
      return std::exchange(log, nullptr)->Finish();
    });
  });
}

}  // namespace tickwalk

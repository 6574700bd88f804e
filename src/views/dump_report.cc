#include "views/dump_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analysis/named_stacks.h"
#include "analysis/own_code.h"
#include "analysis/short_name.h"
#include "formats/json_writer.h"
#include "views/summary.h"

namespace tickwalk::internal {
namespace {

using Thread = ThreadDump::Thread;

struct ShownFrame {  // Printable.
  auto operator<=>(const ShownFrame&) const = default;

  std::string function;
  std::string file;
  uint32_t line = 0;
  std::string module;
};
struct SameStack {
  std::vector<ShownFrame> frames;  // Innermost first.
  std::vector<const Thread*> threads;
};

std::vector<ShownFrame> FramesOf(const ProfileData& data,
                                 const Thread& thread) {
  std::vector<ShownFrame> frames;
  if (!thread.stack) return frames;
  for (const uint32_t index : data.stacks[*thread.stack]) {
    const ProfileData::Location& location = data.locations[index];
    const std::string module =
        location.mapping != ProfileData::kNoMapping
            ? Printable(BaseName(data.mappings[location.mapping].path))
            : "";
    for (const ProfileData::Line& line : location.lines) {
      const ProfileData::Function& function = data.functions[line.function];
      frames.push_back({Printable(function.name), Printable(function.file),
                        line.number, module});
    }
  }
  return frames;
}

const char* StateOf(const Thread& thread) {
  const ThreadState state = thread.context.thread_state;
  return kThreadStateNames[static_cast<int>(
      IsOffCpu(state) ? state : ThreadState::kRunning)];
}
std::string LabelOf(const Thread& thread, const char* key) {
  return thread.context.thread_state == ThreadState::kWaiting
             ? Printable(thread.context.LabelOf(key))
             : "";
}

// Threads that hold or await a lock come first, and idle ones last.
std::vector<SameStack> GroupByStack(const ProfileData& data,
                                    const ThreadDump& dump) {
  std::map<std::pair<std::string, std::vector<ShownFrame>>,
           std::vector<const Thread*>>
      groups;
  std::set<ThreadId> holders;
  for (const auto& [id, thread] : dump.threads) {
    groups[{StateOf(thread), FramesOf(data, thread)}].push_back(&thread);
    holders.insert(thread.holders.begin(), thread.holders.end());
  }
  std::vector<SameStack> stacks;
  stacks.reserve(groups.size());
  for (auto& [key, threads] : groups)
    stacks.push_back({key.second, std::move(threads)});
  std::ranges::sort(stacks, {}, [&](const SameStack& stack) {
    const bool is_involved =
        std::ranges::any_of(stack.threads, [&](const Thread* thread) {
          return !thread->holders.empty() ||
                 holders.contains(thread->context.thread);
        });
    const ProfileData::Context& first = stack.threads[0]->context;
    return std::tuple(!is_involved, first.thread_state == ThreadState::kWaiting,
                      first.thread);
  });
  return stacks;
}

std::string ListSome(std::vector<std::string> texts, size_t limit,
                     const char* separator) {
  if (texts.size() > limit) {
    texts[limit] = fmt::format("and {} more", texts.size() - limit);
    texts.resize(limit + 1);
  }
  return fmt::to_string(fmt::join(texts, separator));
}

class TextDump {
 public:
  TextDump(const ProfileData& data, const ThreadDump& dump, uint64_t process,
           bool is_full)
      : data_(data),
        dump_(dump),
        process_(process),
        limit_(is_full ? SIZE_MAX : 4) {}

  std::string Write() const {
    const std::vector<SameStack> stacks = GroupByStack(data_, dump_);
    const auto is_own = [this](const auto& entry) {
      return entry.second.context.process == process_;
    };
    const auto first = std::ranges::find_if(dump_.threads, is_own);
    const auto count = std::ranges::count_if(dump_.threads, is_own);
    std::string out =
        fmt::format("{}: {} thread{}\n", ProcessTitle(first->second.context),
                    count, count == 1 ? "" : "s");
    for (const std::string& warning : Warnings(data_))
      out += "Warning: " + warning + ".\n";
    for (const std::vector<ThreadId>& cycle : dump_.deadlocks) {
      out += "\nDeadlock:\n";
      for (const ThreadId id : cycle) {
        const Thread& thread = dump_.threads.at(id);
        out += fmt::format("  {}, in {},\n    waits {}\n", Title(thread),
                           own_code_.Describe(thread.stack.value_or(0), 3),
                           DescribeLock(thread));
      }
    }
    for (const SameStack& stack : stacks) out += WriteStack(stack);
    return out;
  }

 private:
  std::string Title(const Thread& thread) const {
    return ThreadTitle(thread.context) +
           (thread.context.process != process_
                ? " of " + ProcessTitle(thread.context)
                : "");
  }

  std::string DescribeLock(const Thread& thread) const {
    std::vector<std::string> holders;
    for (const ThreadId id : thread.holders) {
      const Thread& holder = dump_.threads.at(id);
      holders.push_back(thread.is_holder_a_process
                            ? ProcessTitle(holder.context)
                            : Title(holder));
    }
    return fmt::format(
        "for {}, {}", LabelOf(thread, ProfileData::kLockLabel),
        !holders.empty() ? "held by " + ListSome(holders, limit_, ", ")
        : LabelOf(thread, ProfileData::kHolderLabel) == ProfileData::kNoHolder
            ? "which is free"
            : "holder unknown");
  }

  std::string WriteStack(const SameStack& stack) const {
    const Thread& first = *stack.threads[0];
    std::vector<std::string> titles;
    std::vector<std::string> locks;
    for (const Thread* thread : stack.threads) {
      titles.push_back(Title(*thread));
      if (LabelOf(*thread, ProfileData::kLockLabel).empty()) continue;
      if (std::string lock = DescribeLock(*thread);
          std::ranges::count(locks, lock) == 0)
        locks.push_back(std::move(lock));
    }
    const std::string call = LabelOf(first, ProfileData::kCallLabel);
    std::string out = fmt::format(
        "\n{}{}\n  {}{}{}\n",
        titles.size() > 1 ? fmt::format("{} threads: ", titles.size()) : "",
        ListSome(titles, limit_, ", "), StateOf(first),
        call.empty() ? "" : " in " + call,
        locks.empty() ? "" : " " + ListSome(locks, limit_, "\n  or "));
    if (stack.frames.empty())
      out += "      No tick fell in its own code, so its stack is not known.\n";
    for (const ShownFrame& frame : stack.frames) {
      const std::string place =
          frame.line != 0
              ? fmt::format(
                    "{}:{}",
                    limit_ == SIZE_MAX ? frame.file : BaseName(frame.file),
                    frame.line)
              : frame.module;
      out += fmt::format(
          "      {}{}{}\n",
          limit_ == SIZE_MAX ? frame.function : ShortenName(frame.function),
          place.empty() ? "" : "  ", place);
    }
    return out;
  }

  const ProfileData& data_;
  const ThreadDump& dump_;
  const uint64_t process_;
  const size_t limit_;  // Of the items in a list.
  const OwnCode own_code_{data_};
};

void WriteThread(JsonWriter& json, const Thread& thread) {
  json.Key("id").Value(thread.context.thread);
  json.Key("name").Value(Printable(thread.context.thread_name));
  json.Key("process").Value(thread.context.process);
  json.Key("state").Value(StateOf(thread));
  json.Key("syscall").Value(LabelOf(thread, ProfileData::kCallLabel));
  json.Key("lock").Value(LabelOf(thread, ProfileData::kLockLabel));
  json.Key("holders").Value(thread.holders);
}

}  // namespace

std::string WriteDump(const ProfileData& data, const ThreadDump& dump,
                      uint64_t process, bool is_full) {
  return TextDump(data, dump, process, is_full).Write();
}

std::string WriteJsonDump(const ProfileData& data, const ThreadDump& dump,
                          uint64_t process) {
  const OwnCode own_code(data);
  std::string out;
  JsonWriter json(out);
  json.Object([&] {
    json.Key("process").Value(process);
    json.Key("warnings").Value(Warnings(data));
    json.Key("deadlocks").Array([&] {
      for (const std::vector<ThreadId>& cycle : dump.deadlocks) {
        json.Objects(cycle, [&](ThreadId id) {
          const Thread& thread = dump.threads.at(id);
          WriteThread(json, thread);
          json.Key("functions")
              .Value(own_code.Describe(thread.stack.value_or(0), 3));
        });
      }
    });
    json.Key("stacks").Objects(
        GroupByStack(data, dump), [&](const SameStack& stack) {
          json.Key("threads").Objects(stack.threads, [&](const Thread* thread) {
            WriteThread(json, *thread);
          });
          json.Key("frames").Objects(
              stack.frames, [&](const ShownFrame& frame) {
                json.Key("function").Value(frame.function);
                json.Key("file").Value(frame.file);
                json.Key("line").Value(frame.line);
                json.Key("module").Value(frame.module);
              });
        });
  });
  return out + '\n';
}

}  // namespace tickwalk::internal

#ifndef TICKWALK_SESSION_PROCESS_TABLE_H_
#define TICKWALK_SESSION_PROCESS_TABLE_H_

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "ledger/ledger.h"
#include "model/address_map.h"

namespace tickwalk::internal {

// What one part of tickwalk keeps for itself in a row: at most one object of
// each type.
class Notes {
 public:
  template <typename Note>
  Note* Find() const {
    const auto found = std::ranges::find(notes_, &kKey<Note>, &Entry::first);
    return found != notes_.end() ? static_cast<Note*>(found->second.get())
                                 : nullptr;
  }
  // Makes it from `arguments`, if it is not there.
  template <typename Note, typename... Arguments>
  Note& Get(Arguments&&... arguments) {
    if (Find<Note>() == nullptr)
      notes_.emplace_back(
          &kKey<Note>,
          std::make_shared<Note>(std::forward<Arguments>(arguments)...));
    return *Find<Note>();
  }
  template <typename Note>
  void Erase() {
    std::erase_if(notes_,
                  [](const Entry& note) { return note.first == &kKey<Note>; });
  }

 private:
  using Entry = std::pair<const char*, std::shared_ptr<void>>;
  template <typename Note>
  static inline char kKey =
      0;  // NOLINT(readability-identifier-naming): only its address is used.

  std::vector<Entry> notes_;
};

// What a process runs. Forked processes share it, and so do stacks that are
// held while the process moves on.
struct Program {
  std::vector<AddressMap::Entry> modules;
  std::string command;  // What the profile shows of the command line.
  std::string path;
};

struct Process {
  // Has the map hold the program's modules.
  AddressMap& MapFor(const std::shared_ptr<const Program>& program) {
    if (mapped == program) return map;
    map.ClearModules();
    mapped = nullptr;
    for (const AddressMap::Entry& module : program->modules)
      map.AddModule(module);
    mapped = program;
    return map;
  }

  bool has_ended = false;
  std::optional<uint64_t> parent;  // Unset until it is asked for or told.
  std::set<ThreadId> followed_threads;
  std::shared_ptr<const Program> mapped;  // At its last sample.
  AddressMap map;
  std::string title;  // One that it has given itself, if those are wanted.
  std::string titled_command;  // What that replaces.
  Notes notes;
};

struct Thread {
  uint64_t process = 0;
  bool is_followed = false;
  std::string name;
  TimePoint read_name_at = TimePoint::min();
  Ledger::Balance balance;
  // These two are its places in the profile that is being made.
  std::vector<uint32_t> contexts;
  size_t last_wait = SIZE_MAX;
  Notes notes;  // They go when it is no longer followed.
};

// Every process and thread that a session knows of. A row stays where it is
// until it is erased.
struct ProcessTable {
  // Each is null if there is none, or no source follows it.
  Process* FindFollowedProcess(uint64_t id) {
    const auto found = processes.find(id);
    return found != processes.end() && !found->second.followed_threads.empty()
               ? &found->second
               : nullptr;
  }
  Thread* FindFollowedThread(ThreadId id) {
    const auto found = threads.find(id);
    return found != threads.end() && found->second.is_followed ? &found->second
                                                               : nullptr;
  }
  std::vector<ThreadId> ListFollowedThreads() const {
    std::vector<ThreadId> ids;
    for (const auto& [id, process] : processes)
      ids.insert(ids.end(), process.followed_threads.begin(),
                 process.followed_threads.end());
    return ids;
  }

  std::map<uint64_t, Process> processes;
  std::unordered_map<ThreadId, Thread> threads;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_PROCESS_TABLE_H_

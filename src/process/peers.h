#ifndef TICKWALK_PROCESS_PEERS_H_
#define TICKWALK_PROCESS_PEERS_H_

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "process/socket_peers.h"
#include "session/events.h"
#include "session/process_table.h"

namespace tickwalk::internal {

// Whether a descriptor with this text in its `fdinfo` keeps a thread from
// getting what it awaits.
bool StandsInTheWay(const Awaited& awaited, std::string_view info);

// Finds the recorded process that has the other end of a pipe or a socket, or
// holds a file's lock. It looks at /proc, some milliseconds after the wait.
class Peers {
 public:
  explicit Peers(const ProcessTable& table) : table_(table) {}

  Holder FindHolder(const SampleTaken& sample);

 private:
  struct OpenFile {
    uint64_t process;
    uint64_t descriptor;
  };
  struct Answer {
    uint64_t process = 0;  // Or 0 if it is not known.
    TimePoint seen_at;     // When that was last found to be so.
    TimePoint asked_at;
  };

  bool ListFiles(TimePoint now);
  std::set<uint64_t> FindCandidates(const SampleTaken& sample);
  static uint64_t Choose(const std::set<uint64_t>& candidates, uint64_t last);

  const ProcessTable& table_;
  SocketPeers sockets_;
  std::multimap<std::string, OpenFile>
      files_;  // By the name that the kernel shows.
  TimePoint listed_at_;
  Nanos cost_{};   // Of the last listing, and of all that was looked up in it.
  Nanos spent_{};  // The same for all before it.
  // By the process that waits, the file and the direction.
  std::map<std::tuple<uint64_t, std::string, bool>, Answer> answers_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_PEERS_H_

#ifndef TICKWALK_PROCESS_SOCKET_PEERS_H_
#define TICKWALK_PROCESS_SOCKET_PEERS_H_

#include <cstdint>
#include <map>

namespace tickwalk::internal {

// Finds the other end of a connection within this machine. Sockets are known by
// their inodes.
class SocketPeers {
 public:
  // 0 if there is none. `process` has the socket.
  uint64_t Find(uint64_t process, uint64_t socket);
  // TCP's connections are listed once, and then again only after this.
  void ForgetConnections() {
    tcp_peers_.clear();
    has_listed_ = false;
  }

 private:
  std::map<uint64_t, uint64_t> tcp_peers_;
  bool has_listed_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_SOCKET_PEERS_H_

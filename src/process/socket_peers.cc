#include "process/socket_peers.h"

#include <fmt/format.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>

#include <cstdlib>
#include <cstring>
#include <optional>

#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"
#include "platform/posix/descriptor.h"
#include "process/proc_files.h"

namespace tickwalk::internal {
namespace {

// Unset if it is no Unix socket of this network namespace, or the kernel will
// not say.
std::optional<uint64_t> FindUnixPeer(uint64_t inode) {
  if (!MayCall(RiskyCall::kSocketDiagnosis)) return std::nullopt;
  const Descriptor kernel(
      socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    unix_diag_req body;
  } request = {};
  request.header = {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0};
  request.body = {
      AF_UNIX,         0,         0, ~0U, static_cast<uint32_t>(inode),
      UDIAG_SHOW_PEER, {~0U, ~0U}};
  struct {
    nlmsghdr header;
    unix_diag_msg body;
    rtattr first;  // The peer comes first, if there is one.
    uint32_t peer;
  } reply = {};
  if (!kernel || send(kernel.number(), &request, sizeof request, 0) < 0 ||
      recv(kernel.number(), &reply, sizeof reply, MSG_DONTWAIT) < 0 ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return std::nullopt;
  return reply.first.rta_type == UNIX_DIAG_PEER ? reply.peer : 0;
}

// An IPv6 socket shows an IPv4 address after this prefix.
std::string WithoutPrefix(std::string_view address) {
  constexpr std::string_view kPrefix = "0000000000000000FFFF0000";
  return std::string(
      address.substr(address.starts_with(kPrefix) ? kPrefix.size() : 0));
}

// Two sockets are each other's ends if their addresses are the same but
// reversed.
std::map<uint64_t, uint64_t> ListTcpPeers(uint64_t process) {
  std::map<std::pair<std::string, std::string>, uint64_t> sockets;
  for (const char* table : {"tcp", "tcp6"}) {
    const std::string text =
        ProcFile(fmt::format("/proc/{}/net/{}", process, table)).ReadAll();
    for (std::string_view rest = text; !rest.empty();) {
      const std::vector<std::string_view> fields =
          SplitFields(TakeUpTo(rest, '\n'));
      constexpr size_t kLocal = 1, kRemote = 2, kInode = 9;
      if (fields.size() > kInode)
        sockets[{WithoutPrefix(fields[kLocal]),
                 WithoutPrefix(fields[kRemote])}] = ToNumber(fields[kInode]);
    }
  }
  std::map<uint64_t, uint64_t> peers;
  for (const auto& [ends, inode] : sockets) {
    if (const auto other = sockets.find({ends.second, ends.first});
        other != sockets.end())
      peers[inode] = other->second;
  }
  return peers;
}

}  // namespace

uint64_t SocketPeers::Find(uint64_t process, uint64_t socket) {
  if (const std::optional<uint64_t> peer = FindUnixPeer(socket)) return *peer;
  if (!std::exchange(has_listed_, true)) tcp_peers_ = ListTcpPeers(process);
  const auto peer = tcp_peers_.find(socket);
  return peer != tcp_peers_.end() ? peer->second : 0;
}

}  // namespace tickwalk::internal

// Runs a program under a seccomp filter that forbids one system call.
// Usage: jail kill|kill-thread|trap|errno CALL PROGRAM [ARGS]
#include <seccomp.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <string>

int main(int /*argc*/, char** argv) {
  const std::map<std::string, uint32_t> actions = {
      {"kill", SCMP_ACT_KILL_PROCESS},
      {"kill-thread", SCMP_ACT_KILL_THREAD},
      {"trap", SCMP_ACT_TRAP},
      {"errno", SCMP_ACT_ERRNO(EPERM)}};
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  if (seccomp_rule_add(filter, actions.at(argv[1]),
                       seccomp_syscall_resolve_name(argv[2]), 0) == 0 &&
      seccomp_load(filter) == 0)
    execvp(argv[3], argv + 3);
  return 99;
}

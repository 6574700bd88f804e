#include "support/helpers.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <fstream>
#include <sstream>

namespace tickwalk::test {

std::chrono::nanoseconds Burn(std::chrono::nanoseconds time) {
  return RepeatFor(time, [] { Compute(); });
}

bool SpinUntil(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    Burn(50us);
  }
  return true;
}

void InSignalHandler(const std::function<void(const RegisterState&)>& handler,
                     int flags) {
  static const std::function<void(const RegisterState&)>* current;
  current = &handler;
  struct sigaction action = {};
  struct sigaction before = {};
  action.sa_sigaction = [](int, siginfo_t*, void* context) {
    (*current)(RegisterStateFromContext(context));
    KeepFrame();
  };
  action.sa_flags = SA_SIGINFO | SA_NODEFER | flags;
  sigaction(SIGUSR1, &action, &before);
  raise(SIGUSR1);
  sigaction(SIGUSR1, &before, nullptr);
  current = nullptr;
}

int InChild(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

size_t CountThreads() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return static_cast<size_t>(std::distance(begin(tasks), end(tasks)));
}

Walk WalkFrom(const RegisterState& registers, Unwinder unwinder, size_t limit) {
  Walk walk = {std::vector<void*>(limit), std::vector<FrameKind>(limit)};
  SampleInfo info;
  WalkOptions options;
  options.unwinder = unwinder;
  options.frame_kinds = walk.kinds.data();
  walk.trusted =
      GetStackSample(registers, walk.frames.data(), limit, &info, options);
  walk.frames.resize(info.frames_count);
  walk.kinds.resize(info.frames_count);
  walk.end = info.end;
  return walk;
}

CodeDescription Described(const std::string& name, const void* start,
                          size_t size) {
  CodeDescription code;
  code.name = name;
  code.start = start;
  code.size = size;
  return code;
}

TempFolder::TempFolder() {
  std::string pattern =
      std::filesystem::temp_directory_path() / "tickwalk-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::string OutputOf(const std::string& command) {
  const TempFolder folder;
  const std::string file = folder / "output";
  if (std::system(("(" + command + ") > " + file).c_str()) != 0) {
    throw std::runtime_error("failed: " + command + "\n" + ReadFile(file));
  }
  return ReadFile(file);
}

}  // namespace tickwalk::test

#ifndef TICKWALK_TESTS_SUPPORT_HELPERS_H_
#define TICKWALK_TESTS_SUPPORT_HELPERS_H_

#include <tickwalk/tickwalk.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "support/cpu_time.h"

#define ASSERT_OK(call)                             \
  do {                                              \
    const ::tickwalk::Status checked = (call);      \
    ASSERT_TRUE(checked.ok()) << checked.message(); \
  } while (false)

namespace tickwalk::test {

using namespace std::chrono_literals;

// Keeps the call before it from becoming a jump.
inline void KeepFrame() { asm volatile("" ::: "memory"); }

// Uses at least this much CPU time, and returns how much it was.
std::chrono::nanoseconds Burn(std::chrono::nanoseconds time);
// Spins until the condition holds, or for half a minute.
bool SpinUntil(const std::function<bool()>& condition);

// Calls `handler` with the context of a real signal, raised here.
void InSignalHandler(const std::function<void(const RegisterState&)>& handler,
                     int flags = 0);
// Runs `body` in a forked child, and returns its wait status: 0 if it gave
// true.
int InChild(const std::function<bool()>& body);
size_t CountThreads();

struct Walk {
  std::vector<void*> frames;
  std::vector<FrameKind> kinds;
  WalkEnd end = WalkEnd::kNoRule;
  bool trusted = false;
};
Walk WalkFrom(const RegisterState& registers,
              Unwinder unwinder = Unwinder::kAuto, size_t limit = 256);

CodeDescription Described(const std::string& name, const void* start,
                          size_t size);

class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  std::filesystem::path operator/(const std::string& name) const {
    return path_ / name;
  }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::filesystem::path& path);
// A shell command's standard output. Throws if it fails.
std::string OutputOf(const std::string& command);

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_HELPERS_H_

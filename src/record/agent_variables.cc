#include "record/agent_variables.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "model/text.h"
#include "record/agent/recording_names.h"

namespace tickwalk::internal {
namespace {

namespace fs = std::filesystem;

// Beside the command in a build tree, or where it is installed.
Status FindPreload(const char* name, const char* installed_in,
                   const char* by_cpu, std::string* path) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  *path = folder / name;
  if (!fs::exists(*path))
    *path = (folder / installed_in / name).lexically_normal();
  if (!fs::exists(*path))
    return {StatusCode::kIoError,
            fmt::format("'{}' is missing: install tickwalk again",
                        Printable(*path))};
  // Each loader puts its own CPU's name in place of $PLATFORM, so a 32-bit
  // child finds a library that it can load.
  const fs::path links =
      (fs::path(*path).parent_path() == folder
           ? folder
           : (folder / TICKWALK_AGENT_FOLDER).lexically_normal()) /
      by_cpu;
  if (fs::exists(links / "x86_64.so") &&
      links.string().find_first_of(" :") == std::string::npos)
    *path = links / "$PLATFORM.so";
  // LD_PRELOAD cannot quote these. The descriptor stays open for good.
  if (path->find_first_of(" :") != std::string::npos)
    *path = fmt::format("/proc/{}/fd/{}", getpid(),
                        open(path->c_str(), O_PATH | O_CLOEXEC));
  return {};
}

// The variable's present value, with one more item.
std::string WithItem(const char* variable, const std::string& item) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? fmt::format("{}:{}", value, item)
                                            : item;
}

}  // namespace

Status MakeAgentVariables(const std::string& recording, bool wraps_heap,
                          std::map<std::string, std::string>* variables) {
  std::string agent;
  Status status =
      FindPreload(TICKWALK_AGENT_NAME, TICKWALK_AGENT_FOLDER, "by-cpu", &agent);
  *variables = {
      {"LD_PRELOAD", WithItem("LD_PRELOAD", agent)},
      // AddressSanitizer refuses to run after a preloaded library otherwise.
      {"ASAN_OPTIONS", WithItem("ASAN_OPTIONS", "verify_asan_link_order=0")},
      {kRecordingVariable, recording}};
  if (!status.ok() || !wraps_heap) return status;
  // It comes first, in front of any allocator that the user preloads.
  std::string wrappers;
  status = FindPreload(TICKWALK_HEAP_NAME, TICKWALK_AGENT_FOLDER "/..",
                       "by-cpu/heap", &wrappers);
  (*variables)["LD_PRELOAD"].insert(0, wrappers + ':');
  return status;
}

}  // namespace tickwalk::internal

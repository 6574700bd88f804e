#include "record/program_check.h"

#include <elf.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "model/text.h"
#include "symbols/elf/guest_module.h"

namespace tickwalk::internal {
namespace {

struct ElfKind {
  std::pair<int, int> machine;  // The ELF class is among them.
  bool has_loader = false;
  bool owns_signals = false;
};

std::optional<ElfKind> ReadElfKind(const std::string& path) {
  const std::unique_ptr<ElfFile> file = ElfFile::Open(path);
  if (!file) return std::nullopt;
  return ElfKind{{file->machine(), file->is_64_bit()},
                 std::any_of(file->segments().begin(), file->segments().end(),
                             [](const auto& segment) {
                               return segment.type == PT_INTERP;
                             }),
                 GuestModule(*file).FindBuilder() != nullptr};
}

// Empty unless it is a script.
std::string InterpreterOf(const std::string& path) {
  std::string head(256, '\0');
  std::ifstream(path).read(head.data(),
                           static_cast<std::streamsize>(head.size()));
  std::string interpreter;
  if (head.starts_with("#!")) std::istringstream(head.substr(2)) >> interpreter;
  return interpreter;
}

Status Unfit(const std::string& path, const char* why) {
  return {StatusCode::kUnsupported,
          fmt::format("'{}' {}", Printable(path), why)};
}

Status CheckCanBeSampled(const std::string& path) {
  struct stat status = {};
  stat(path.c_str(), &status);
  constexpr mode_t kSetGroup = S_ISGID | S_IXGRP;
  if ((status.st_mode & S_ISUID) != 0 ||
      (status.st_mode & kSetGroup) == kSetGroup ||
      (getuid() != 0 &&
       getxattr(path.c_str(), "security.capability", nullptr, 0) > 0)) {
    return Unfit(
        path,
        "is set-id (setuid, setgid or with file capabilities), and the loader "
        "preloads nothing into such a program. Record a plain copy of it, as a "
        "user who has the rights that it needs");
  }
  const std::optional<ElfKind> kind = ReadElfKind(path);
  const std::optional<ElfKind> own = ReadElfKind("/proc/self/exe");
  if (kind && own && kind->machine != own->machine) {
    return Unfit(path,
                 "is built for another CPU or word size. Use a tickwalk that "
                 "is built for the same");
  }
  return {};
}

// The first that can be run, else the first that exists.
std::string SearchPath(const std::string& name) {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(
      (variable != nullptr ? variable : "/bin:/usr/bin") + std::string(":"));
  std::string found;
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = (folder.empty() ? "." : folder) + "/" + name;
    if (std::error_code error; !std::filesystem::is_regular_file(path, error))
      continue;
    if (access(path.c_str(), X_OK) == 0) return path;
    if (found.empty()) found = path;
  }
  return found;
}

}  // namespace

bool NeedsOutsideSampling(const std::string& path) {
  const std::string interpreter = InterpreterOf(path);
  const std::optional<ElfKind> kind =
      ReadElfKind(interpreter.empty() ? path : interpreter);
  return kind && (!kind->has_loader || kind->owns_signals);
}

Status FindProgram(const std::string& name, std::string* path) {
  const bool is_path = name.find('/') != std::string::npos;
  *path = is_path ? name : SearchPath(name);
  std::error_code error;
  if (!std::filesystem::exists(*path, error) && !error) {
    return {StatusCode::kIoError,
            fmt::format("cannot run '{}': {}", Printable(name),
                        is_path ? "No such file. Check the path"
                                : "not found in PATH. Check the name, or give "
                                  "its path, such as ./NAME")};
  }
  if (!std::filesystem::is_regular_file(*path, error) ||
      access(path->c_str(), X_OK) != 0) {
    return Unfit(*path,
                 "is not a file that this user may execute. Check the path, or "
                 "allow it with chmod +x");
  }
  const std::string interpreter = InterpreterOf(*path);
  return CheckCanBeSampled(interpreter.empty() ? *path : interpreter);
}

}  // namespace tickwalk::internal

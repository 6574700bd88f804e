#include "process/shown_command.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "model/text.h"
#include "process/proc_files.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kMaxShown = 4096;

bool NamesAFile(const std::string& path, const ProcessPlace& place) {
  const bool is_absolute = path.starts_with('/');
  struct stat status = {};
  return (is_absolute || !place.folder.empty()) &&
         stat((is_absolute ? place.root + path : place.folder + '/' + path)
                  .c_str(),
              &status) == 0 &&
         S_ISREG(status.st_mode);
}

// The first argument is whatever the parent chose, or a title that the process
// has written over it.
bool NamesAProgram(const std::string& name, const ProcessPlace& place) {
  if (name.find('/') != std::string::npos) return NamesAFile(name, place);
  const char* variable = std::getenv("PATH");
  const std::string folders =
      place.program.substr(0, place.program.rfind('/')) + ':' +
      (variable != nullptr ? variable : "");
  for (std::string_view rest = folders; !rest.empty();) {
    if (NamesAFile(std::string(TakeUpTo(rest, ':')) + '/' + name, place))
      return true;
  }
  return false;
}

}  // namespace

std::string ShowFilesOnly(std::string_view arguments,
                          const ProcessPlace& place) {
  std::string shown(TakeUpTo(arguments, '\0'));
  if (shown != BaseName(place.program) && !NamesAProgram(shown, place))
    shown = BaseName(place.program);
  std::set<std::string> seen;
  while (!arguments.empty()) {
    const std::string argument(TakeUpTo(arguments, '\0'));
    if (shown.size() + argument.size() < kMaxShown &&
        !argument.starts_with('-') && seen.insert(argument).second &&
        NamesAFile(argument, place))
      shown.append(1, ' ').append(argument);
  }
  return shown;
}

std::string ShowAllArguments(std::string_view arguments) {
  std::string shown(arguments.substr(0, kMaxShown));
  std::ranges::replace(shown, '\0', ' ');
  // A title is padded to the length of the arguments that it replaced.
  shown.erase(shown.find_last_not_of(' ') + 1);
  return shown;
}

}  // namespace tickwalk::internal

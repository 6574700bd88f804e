#ifndef TICKWALK_CLI_HELP_H_
#define TICKWALK_CLI_HELP_H_

#include <string>
#include <vector>

namespace tickwalk::internal {

struct CommandHelp {
  struct Option {
    std::string names;  // Such as "-o,--output".
    std::string value;
    std::string text;
  };
  std::string name;
  std::string text;
  std::string examples;
  std::vector<Option> options;
};

// The manual page, in roff.
std::string WriteManual(const std::vector<CommandHelp>& commands);
// What the first mistyped command or option may have been meant as, or empty.
std::string SuggestWord(const std::vector<CommandHelp>& commands,
                        const std::vector<std::string>& words);

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_HELP_H_

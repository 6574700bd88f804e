#include "cli/help.h"

#include <fmt/format.h>
#include <llvm/ADT/edit_distance.h>

#include <algorithm>

namespace tickwalk::internal {

namespace {

std::string InRoff(const std::string& text) {
  std::string escaped;
  for (const char letter : text)
    escaped += letter == '-'    ? "\\-"
               : letter == '\\' ? "\\e"
                                : std::string(1, letter);
  return escaped;
}

// The analyzer supposes that a length in LLVM's header may overflow.
// NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign)
std::string Nearest(const std::string& word,
                    const std::vector<std::string>& names) {
  const auto distance = [&word](const std::string& name) {
    return name.starts_with(word) && word.size() > 3 && name != word
               ? 1
               : llvm::ComputeEditDistance<char>({word.data(), word.size()},
                                                 {name.data(), name.size()});
  };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  return nearest != names.end() && distance(*nearest) != 0 &&
                 distance(*nearest) <= 2
             ? *nearest
             : "";
}

}  // namespace

std::string WriteManual(const std::vector<CommandHelp>& commands) {
  std::string page = ".TH TICKWALK 1 \"\" \"tickwalk " TICKWALK_VERSION
                     "\"\n.SH NAME\ntickwalk \\- show where a program's time "
                     "and memory go\n.SH SYNOPSIS\n";
  for (const CommandHelp& command : commands)
    page +=
        fmt::format(".B tickwalk {}\n[\\fIOPTION\\fR]...\n.br\n", command.name);
  for (const CommandHelp& command : commands) {
    page += fmt::format(".SH \"tickwalk {}\"\n{}.\n", command.name,
                        InRoff(command.text));
    for (const CommandHelp::Option& option : command.options)
      page +=
          fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", InRoff(option.names),
                      InRoff(option.value), InRoff(option.text));
    if (!command.examples.empty())
      page += fmt::format(".PP\n.nf\n{}\n.fi\n", InRoff(command.examples));
  }
  return page +
         ".SH \"EXIT STATUS\"\n\\fBrecord\\fR and \\fBtop\\fR exit as their "
         "program did. Otherwise it is 0, or 1 for a failure, 2 for wrong "
         "arguments, "
         "3 if \\fB\\-\\-fail\\-above\\fR fails, 126 for a program that cannot "
         "be run and 127 for one that is missing.\n";
}

std::string SuggestWord(const std::vector<CommandHelp>& commands,
                        const std::vector<std::string>& words) {
  if (words.empty()) return "";
  std::vector<std::string> names;
  const auto command =
      std::ranges::find(commands, words[0], &CommandHelp::name);
  if (command == commands.end()) {
    for (const CommandHelp& known : commands) names.push_back(known.name);
    return Nearest(words[0], names);
  }
  for (const CommandHelp::Option& option : command->options)
    names.push_back(option.names.substr(option.names.rfind(',') + 1));
  for (const std::string& word : words) {
    if (std::string nearest =
            word.starts_with("--")
                ? Nearest(word.substr(0, word.find('=')), names)
                : "";
        !nearest.empty())
      return nearest;
  }
  return "";
}
// NOLINTEND(clang-analyzer-core.uninitialized.Assign)

}  // namespace tickwalk::internal

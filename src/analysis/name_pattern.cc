#include "analysis/name_pattern.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>

#include "analysis/short_name.h"
#include "base/guarded_call.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

// RE2's own message does not say what these are, or that they are left out on
// purpose.
const char* NameUnsupportedConstruct(const RE2& expression) {
  constexpr std::pair<std::string_view, const char*> kConstructs[] = {
      {"(?=", "lookahead"},
      {"(?!", "lookahead"},
      {"(?<", "lookbehind"},
      {"(?>", "an atomic group"},
      {"\\k", "a backreference"}};
  const std::string& text = expression.error_arg();
  for (const auto& [start, name] : kConstructs) {
    if (text.starts_with(start)) return name;
  }
  const bool is_numbered =
      text.size() >= 2 && text[0] == '\\' && text[1] >= '1' && text[1] <= '9';
  return is_numbered ? "a backreference" : nullptr;
}

}  // namespace

Status CompilePattern(const std::string& pattern, NameFilter* filter) {
  if (pattern.empty()) return {};
  const auto expression = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (const char* construct = NameUnsupportedConstruct(*expression)) {
    return Refusal(Printable(fmt::format(
        "'{}' uses {}, at '{}', which RE2's syntax does not have. To leave "
        "functions out, use --ignore",
        pattern, construct, expression->error_arg())));
  }
  if (!expression->ok()) {
    return Refusal(Printable(fmt::format("'{}' is not a regular expression: {}",
                                         pattern, expression->error())));
  }
  *filter = [expression](const std::string& name) {
    return RE2::PartialMatch(name, *expression);
  };
  return {};
}

Status CompileFunctionPattern(
    const std::string& pattern,
    std::initializer_list<const ProfileData*> profiles, NameFilter* filter) {
  if (pattern.empty()) return {};
  const auto finds_any = [&] {
    return std::ranges::any_of(profiles, [&](const ProfileData* data) {
      return std::ranges::any_of(data->functions, *filter,
                                 &ProfileData::Function::name);
    });
  };
  *filter = [pattern](const std::string& name) {
    const std::string printable = Printable(name);
    return printable == pattern || ShortenName(printable) == pattern;
  };
  if (finds_any()) return {};
  NameFilter matches;
  if (Status status = CompilePattern(pattern, &matches); !status.ok())
    return status;
  *filter = [matches](const std::string& name) {
    return matches(ShortenName(Printable(name)));
  };
  if (RE2::PartialMatch(pattern, R"([ <>,&]|\\[()]|\[[()])") || !finds_any())
    *filter = [matches, by_short_name = *filter](const std::string& name) {
      return matches(name) || by_short_name(name);
    };
  return {};
}

}  // namespace tickwalk::internal

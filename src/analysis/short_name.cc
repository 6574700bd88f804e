#include "analysis/short_name.h"

#include <algorithm>
#include <utility>

namespace tickwalk::internal {
namespace {

// The length of the bracketed text that starts `text`, or 0 if it never closes.
size_t BracketedLength(std::string_view text) {
  const char close = text[0] == '<' ? '>' : ')';
  for (size_t i = 0, depth = 0; i < text.size(); ++i) {
    if (text[i] == text[0]) ++depth;
    if (text[i] == close && --depth == 0) return i + 1;
  }
  return 0;
}

// Only a template's name has its result's type, which ends at the last space
// outside brackets.
void DropResultType(std::string& name) {
  int depth = 0;
  for (size_t at = name.size(); at-- > 0;) {
    depth += name[at] == '>' || name[at] == ')'   ? 1
             : name[at] == '<' || name[at] == '(' ? -1
                                                  : 0;
    const std::string_view before(name.data(), at);
    const size_t word = before.rfind("operator");
    if (name[at] == ' ' && depth <= 0 &&
        (word == std::string_view::npos ||
         before.find(' ', word) != std::string_view::npos)) {
      name.erase(0, at + 1);
      return;
    }
  }
}

// Each compiler has its own name for a lambda's class.
void NameLambdas(std::string& name) {
  constexpr std::string_view kCall = "::operator()";
  for (size_t at = 0; (at = name.find(kCall, at)) != std::string::npos;) {
    const size_t start = at == 0 ? std::string::npos : name.rfind("::", at - 1);
    const size_t begin = start == std::string::npos ? 0 : start + 2;
    const std::string owner = name.substr(begin, at - begin);
    const std::string lambda = owner.starts_with("{lambda") ? owner
                               : owner.starts_with("$_")
                                   ? "{lambda " + owner + "}"
                               : owner == "{unnamed}" ? "{lambda}"
                                                      : "";
    if (lambda.empty()) {
      at += kCall.size();
      continue;
    }
    name.replace(begin, at + kCall.size() - begin, lambda);
    at = begin + lambda.size();
  }
}

}  // namespace

// Both ends say most. It never cuts inside a UTF-8 character.
std::string ShortenText(std::string text) {
  constexpr size_t kMaxWidth = 110;
  if (text.size() <= kMaxWidth) return text;
  size_t head = kMaxWidth / 2;
  size_t tail = text.size() - kMaxWidth / 2 + 3;
  while (head > 0 && (text[head] & 0xc0) == 0x80) --head;
  while ((text[tail] & 0xc0) == 0x80) ++tail;
  return text.replace(head, tail - head, "...");
}

std::string ShortenName(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  constexpr size_t kMaxArguments = 12;
  std::string result;
  bool has_parameters = false;
  for (std::string_view rest = name; !rest.empty();) {
    size_t length = 1;
    // Brackets elsewhere are part of a name: `(*T).f` in Go, `<T as U>` in
    // Rust, `f (<frozen os>)` in Python.
    const bool follows_name =
        !result.empty() &&
        std::string_view(" .:(").find(result.back()) == std::string_view::npos;
    if (rest.starts_with(kAnonymous)) {
      length = kAnonymous.size();
    } else if (rest.starts_with("[abi:")) {
      length = std::min(rest.find(']'), rest.size() - 1) + 1;
    } else if (rest.starts_with("operator")) {
      length = rest.starts_with("operator()")
                   ? 10
                   : std::min(rest.find_first_not_of("<>=-", 8), rest.size());
      result += rest.substr(0, length);
    } else if (follows_name && (rest[0] == '(' || rest[0] == '<')) {
      length = BracketedLength(rest);
      if (length == 0) return ShortenText(std::string(name));
      if (rest[0] == '(' && !std::exchange(has_parameters, true) &&
          result.ends_with('>'))
        DropResultType(result);
      if (rest[0] == '<')
        result += length <= kMaxArguments ? rest.substr(0, length) : "<...>";
      if (rest[0] == '(' && rest.substr(length).starts_with(" const"))
        length += 6;
    } else {
      result += rest[0];
    }
    rest.remove_prefix(length);
  }
  NameLambdas(result);
  return ShortenText(std::move(result));
}

}  // namespace tickwalk::internal

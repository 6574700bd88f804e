#include "push/credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/guarded_call.h"
#include "model/text.h"
#include "model/text_lines.h"

namespace tickwalk::internal {
namespace {

constexpr std::pair<std::string_view, std::string Credentials::*> kFields[] = {
    {"TICKWALK_PUSH_TOKEN", &Credentials::token},
    {"TICKWALK_PUSH_USER", &Credentials::user},
    {"TICKWALK_PUSH_PASSWORD", &Credentials::password},
    {"TICKWALK_PUSH_TENANT", &Credentials::tenant},
    {"TICKWALK_PUSH_CA_FILE", &Credentials::ca_file}};

// As in a shell, a comment may follow a value after a space.
std::string_view ValueOf(std::string_view text) {
  const bool is_quoted = text.starts_with('"') || text.starts_with('\'');
  const size_t last_quote = is_quoted ? text.find(text[0], 1) : 0;
  text = Trim(text.substr(
      0, std::min(text.find(" #", last_quote), text.find("\t#", last_quote))));
  return is_quoted && text.size() >= 2 && text.back() == text.front()
             ? text.substr(1, text.size() - 2)
             : text;
}

Status ReadFile(const std::filesystem::path& path, Credentials* credentials) {
  constexpr size_t kMaxSize = 64 << 10;
  const std::string name = Printable(path.string());
  std::string text(kMaxSize + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(
      static_cast<size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  if (text.size() > kMaxSize)
    return Refusal(
        fmt::format("the credentials file '{}' is over 64 KiB", name));
  if (!file.eof())
    return {StatusCode::kIoError,
            fmt::format("cannot read the credentials file '{}'", name)};
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view line = Trim(TakeLine(rest));
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with("export ")) line.remove_prefix(std::size("export"));
    const size_t equals = line.find('=');
    const auto* field =
        std::ranges::find(kFields, Trim(line.substr(0, equals)),
                          [](const auto& entry) { return entry.first; });
    if (equals == std::string_view::npos || field == std::end(kFields))
      return Refusal(fmt::format(
          "line {} of the credentials file '{}' is not NAME=VALUE, with "
          "TICKWALK_PUSH_TOKEN, _USER, _PASSWORD, _TENANT or _CA_FILE",
          number, name));
    credentials->*field->second = ValueOf(Trim(line.substr(equals + 1)));
  }
  return {};
}

}  // namespace

Status ReadCredentials(std::filesystem::path file, Credentials* credentials) {
  if (const char* named = std::getenv("TICKWALK_PUSH_CREDENTIALS");
      file.empty() && named != nullptr)
    file = named;
  if (Status status = file.empty() ? Status() : ReadFile(file, credentials);
      !status.ok())
    return status;
  for (const auto& [name, field] : kFields) {
    std::string& value = credentials->*field;
    if (const char* given = std::getenv(std::string(name).c_str());
        given != nullptr && *given != '\0')
      value = Trim(given);
    // A line break would end its HTTP header, and start another.
    if (std::ranges::any_of(value,
                            [](unsigned char byte) { return byte < ' '; }))
      return Refusal(fmt::format(
          "{} has a line break or another control character", name));
  }
  if (credentials->user.empty() != credentials->password.empty() ||
      (!credentials->user.empty() && !credentials->token.empty()))
    return Refusal(
        "set either TICKWALK_PUSH_TOKEN, or both TICKWALK_PUSH_USER and "
        "TICKWALK_PUSH_PASSWORD");
  return {};
}

}  // namespace tickwalk::internal

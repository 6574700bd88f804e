#include "push/ingest_client.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/guarded_call.h"
#include "model/text.h"
#include "model/text_lines.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kMaxReply = 16 << 10;
constexpr size_t kMaxShown = 200;

std::string PartOf(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, 0);
  const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
  return text != nullptr ? text : "";
}

// `reply` has its capacity already.
size_t KeepReply(char* bytes, size_t /*size*/, size_t count, void* reply) {
  auto& text = *static_cast<std::string*>(reply);
  text.append(bytes, std::min(count, kMaxReply - text.size()));
  return count;
}

// The host's children must not inherit the socket.
curl_socket_t OpenSocket(void* /*unused*/, curlsocktype /*purpose*/,
                         curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC,
                address->protocol);
}

}  // namespace

Status IngestClient::Open(const std::string& url, Credentials credentials,
                          Nanos timeout) {
  credentials_ = std::move(credentials);
  reply_.reserve(kMaxReply);
  url_.reset(curl_url());
  easy_.reset(curl_easy_init());
  multi_.reset(curl_multi_init());
  if (!url_ || !easy_ || !multi_) return OutOfMemory();
  // The messages leave the URL out, since it may hold a password.
  const bool is_url =
      curl_url_set(url_.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  const std::string scheme = PartOf(url_.get(), CURLUPART_SCHEME);
  if (!is_url || (scheme != "http" && scheme != "https"))
    return Refusal(
        "the URL to push to must be like http://HOST:PORT or https://HOST");
  if (!(PartOf(url_.get(), CURLUPART_USER) +
        PartOf(url_.get(), CURLUPART_PASSWORD) +
        PartOf(url_.get(), CURLUPART_QUERY))
           .empty())
    return Refusal(
        "the URL to push to must have no user, password or query. Set "
        "TICKWALK_PUSH_USER and TICKWALK_PUSH_PASSWORD, or "
        "TICKWALK_PUSH_TOKEN");
  std::string path = PartOf(url_.get(), CURLUPART_PATH);
  path.erase(path.find_last_not_of('/') + 1);
  if (!path.ends_with("/ingest")) path += "/ingest";
  curl_url_set(url_.get(), CURLUPART_PATH, path.c_str(), 0);

  // A header with no value is not sent.
  for (const std::string& header :
       {std::string("Content-Type: application/octet-stream"),
        std::string("Expect:"), "X-Scope-OrgID: " + credentials_.tenant}) {
    curl_slist* longer = curl_slist_append(headers_.get(), header.c_str());
    if (longer == nullptr) return OutOfMemory();
    if (!headers_) headers_.reset(longer);
  }
  SetUp(timeout);
  return {};
}

// By default libcurl verifies certificates, and follows no redirection.
void IngestClient::SetUp(Nanos timeout) {
  CURL* easy = easy_.get();
  curl_easy_setopt(easy, CURLOPT_CURLU, url_.get());
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "tickwalk/" TICKWALK_VERSION);
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT,
                   1L);  // It does not wait for a name lookup that hangs.
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                   static_cast<long>(timeout / std::chrono::milliseconds(1)));
  curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, OpenSocket);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, KeepReply);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &reply_);
  if (!credentials_.ca_file.empty())
    curl_easy_setopt(easy, CURLOPT_CAINFO, credentials_.ca_file.c_str());
  if (!credentials_.token.empty()) {
    curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, credentials_.token.c_str());
  }
  if (!credentials_.user.empty()) {
    curl_easy_setopt(easy, CURLOPT_USERNAME, credentials_.user.c_str());
    curl_easy_setopt(easy, CURLOPT_PASSWORD, credentials_.password.c_str());
  }
}

CURLcode IngestClient::Perform(const std::function<bool()>& is_abandoned) {
  constexpr int kPauseInMilliseconds = 50;
  if (curl_multi_add_handle(multi_.get(), easy_.get()) != CURLM_OK)
    return CURLE_OUT_OF_MEMORY;
  int count = 0;
  while (curl_multi_perform(multi_.get(), &count) == CURLM_OK && count != 0 &&
         !is_abandoned())
    curl_multi_poll(multi_.get(), nullptr, 0, kPauseInMilliseconds, nullptr);
  const CURLMsg* end = curl_multi_info_read(multi_.get(), &count);
  const CURLcode result =
      end != nullptr ? end->data.result : CURLE_OPERATION_TIMEDOUT;
  curl_multi_remove_handle(multi_.get(), easy_.get());
  return result;
}

// A server may repeat what it was sent.
std::string IngestClient::DescribeRefusal(long code) const {
  const std::initializer_list<std::string_view> secrets = {
      credentials_.token,  credentials_.user, credentials_.password,
      credentials_.tenant, "Basic ",          "Bearer "};
  const bool is_about_access = code == 401 || code == 403;
  const bool is_shown =
      !is_about_access && !Trim(reply_).empty() &&
      std::ranges::none_of(secrets, [this](std::string_view secret) {
        return !secret.empty() && reply_.find(secret) != std::string::npos;
      });
  return fmt::format("the server answered {}{}", code,
                     is_about_access ? ". Check the credentials and the tenant"
                     : is_shown
                         ? ": " + Printable(Trim(reply_).substr(0, kMaxShown))
                         : "");
}

IngestClient::Answer IngestClient::Send(
    const IngestRequest& request, const std::function<bool()>& is_abandoned) {
  curl_url_set(url_.get(), CURLUPART_QUERY, nullptr, 0);
  for (const auto& [key, value] : request.query) {
    if (curl_url_set(url_.get(), CURLUPART_QUERY,
                     fmt::format("{}={}", key, value).c_str(),
                     CURLU_APPENDQUERY | CURLU_URLENCODE) != CURLUE_OK)
      throw std::bad_alloc();
  }
  curl_easy_setopt(easy_.get(), CURLOPT_POSTFIELDSIZE_LARGE,
                   static_cast<curl_off_t>(request.body.size()));
  curl_easy_setopt(easy_.get(), CURLOPT_POSTFIELDS, request.body.data());
  reply_.clear();
  if (const CURLcode result = Perform(is_abandoned); result != CURLE_OK)
    return {
        fmt::format("cannot reach the server: {}", curl_easy_strerror(result)),
        result != CURLE_PEER_FAILED_VERIFICATION &&
            result != CURLE_SSL_CACERT_BADFILE};
  long code = 0;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &code);
  curl_easy_getinfo(easy_.get(), CURLINFO_RETRY_AFTER, &retry_after);
  if (code / 100 == 2) return {};
  return {DescribeRefusal(code), code == 408 || code == 429 || code / 100 == 5,
          std::chrono::seconds(std::clamp<curl_off_t>(retry_after, 0, 300))};
}

}  // namespace tickwalk::internal

#ifndef TICKWALK_PUSH_INGEST_CLIENT_H_
#define TICKWALK_PUSH_INGEST_CLIENT_H_

#include <curl/curl.h>

#include <functional>
#include <memory>
#include <string>

#include "base/clock.h"
#include "formats/pyroscope.h"
#include "push/credentials.h"

namespace tickwalk::internal {

// Talks HTTP to one server. One thread uses it at a time.
class IngestClient {
 public:
  struct Answer {
    std::string
        problem;  // Empty if the server took it. Printable, and no secret.
    bool may_pass = false;
    Nanos retry_after{};  // If the server has said.
  };

  Status Open(const std::string& url, Credentials credentials, Nanos timeout);
  // Gives up soon after `is_abandoned` says so.
  Answer Send(const IngestRequest& request,
              const std::function<bool()>& is_abandoned);

 private:
  template <auto kFree>
  struct Freeing {
    void operator()(auto* object) const { kFree(object); }
  };
  template <typename T, auto kFree>
  using Owned = std::unique_ptr<T, Freeing<kFree>>;

  void SetUp(Nanos timeout);
  CURLcode Perform(const std::function<bool()>& is_abandoned);
  std::string DescribeRefusal(long code) const;

  Credentials credentials_;
  std::string reply_;  // The start of the server's last answer.
  Owned<CURLU, curl_url_cleanup> url_;
  Owned<curl_slist, curl_slist_free_all> headers_;
  Owned<CURLM, curl_multi_cleanup> multi_;
  Owned<CURL, curl_easy_cleanup> easy_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PUSH_INGEST_CLIENT_H_

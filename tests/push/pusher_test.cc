#include <gmock/gmock.h>
#include <netinet/in.h>
#include <tickwalk/tickwalk.h>
#include <tickwalk/tickwalk_c.h>

#include <fstream>

#include "platform/posix/descriptor.h"
#include "session/packed_profile.h"
#include "support/helpers.h"
#include "support/made_profile.h"

namespace tickwalk::test {
namespace {

using namespace std::chrono_literals;
using internal::ProfileData;

Profile MakeTaggedProfile(int stacks) {
  std::vector<MadeStack> made;
  made.reserve(static_cast<size_t>(stacks));
  for (int i = 0; i < stacks; ++i)
    made.push_back(
        {{"main", std::to_string(i) + std::string(i % 2 == 0 ? 600 : 1, 'x')},
         1ms});
  ProfileData data = ProfileData::Of(MakeProfile(made));
  data.tags = {{"service_name", "shop"}};
  return ProfileData::Wrap(std::move(data));
}

// It takes connections, and never answers.
struct SilentServer {
  SilentServer() {
    sockaddr_in address = {.sin_family = AF_INET,
                           .sin_port = 0,
                           .sin_addr = {htonl(INADDR_LOOPBACK)},
                           .sin_zero = {}};
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    EXPECT_EQ(bind(listener.number(), any, size) |
                  listen(listener.number(), 8) |
                  getsockname(listener.number(), any, &size),
              0);
    url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  }
  internal::Descriptor listener{socket(AF_INET, SOCK_STREAM, 0)};
  std::string url;
};

TEST(Pusher, SplitsAProfileThatIsPastTheServersLimits) {
  internal::PackedProfile packed;
  ASSERT_TRUE(internal::PackProfile(MakeTaggedProfile(40'000), &packed).ok());
  const TempFolder folder;
  std::chrono::nanoseconds sum{};
  for (const internal::IngestRequest& request : packed.requests) {
    uint32_t unpacked_size = 0;  // A gzip file ends with it.
    request.body.copy(reinterpret_cast<char*>(&unpacked_size), 4,
                      request.body.size() - 4);
    EXPECT_LT(unpacked_size, 4U << 20);
    std::ofstream(folder.path() / "part.pb.gz") << request.body;
    Profile part;
    ASSERT_TRUE(Profile::Load(folder.path() / "part.pb.gz", &part).ok());
    EXPECT_LE(ProfileData::Of(part).samples.size(), 16'000U);
    sum += part.stats().sampled_time;
  }
  EXPECT_EQ(sum, 40s);
}

TEST(Pusher, BoundsItsQueueAndItsFolder) {
  const SilentServer server;
  const TempFolder folder;
  const Profile profile = MakeTaggedProfile(100);
  std::string file;
  ASSERT_TRUE(profile.Serialize(Format::kPprof, &file).ok());
  Pusher pusher;
  EXPECT_FALSE(pusher.Push(profile).ok());
  ASSERT_TRUE(pusher
                  .Start({.url = server.url,
                          .unsent_folder = folder.path(),
                          .max_unsent_bytes = 5 * file.size(),
                          .max_queued_bytes = 8 * file.size()})
                  .ok());
  for (int i = 0; i < 20; ++i) EXPECT_TRUE(pusher.Push(profile).ok());
  EXPECT_LE(pusher.stats().queued, 4U);
  EXPECT_THAT(pusher.Push(MakeProfile({{{"main"}, 1ms}})).message(),
              testing::HasSubstr("service_name"));
  EXPECT_THAT(pusher.Stop().message(), testing::HasSubstr("is kept in"));
  const PushStats stats = pusher.stats();
  EXPECT_EQ(stats.kept, 21U);
  EXPECT_EQ(stats.sent + stats.queued + stats.dropped, 0U);
  const auto left =
      std::distance(std::filesystem::directory_iterator(folder.path()), {});
  EXPECT_LE(left, 5);
  EXPECT_EQ(stats.removed + static_cast<uint64_t>(left), 21U);
}

TEST(Pusher, WorksFromC) {
  const SilentServer server;
  const TempFolder folder;
  const char* const tags[] = {"service_name", "shop", nullptr};
  tw_profiler_options options = {};
  options.struct_size = sizeof options;
  options.tags = tags;
  tw_profiler* profiler = tw_profiler_create(&options);
  ASSERT_EQ(tw_profiler_start(profiler), TW_OK);
  tw_span span;
  tw_span_begin(&span, "outer", nullptr);
  tw_scope working;
  tw_scope inner;
  tw_enter_work_on_span(&working, &span);
  tw_enter_span(&inner, "inner", "trace");
  tw_leave(&inner);
  tw_leave(&working);
  tw_span_end(&span);
  Burn(100ms);  // A profile with no sample would need no request.
  tw_profile* profile = tw_profiler_stop(profiler);
  std::string text;
  tw_profile_serialize(
      profile, TW_FORMAT_TEXT,
      [](const char* bytes, size_t size, void* out) {
        static_cast<std::string*>(out)->assign(bytes, size);
      },
      &text);
  EXPECT_THAT(text, testing::ContainsRegex(
                        "Tags: service_name=shop.* 1 .*outer\n +1 .*inner"));

  tw_pusher* pusher = tw_pusher_create();
  const tw_push_options push = {
      sizeof push, server.url.c_str(), nullptr, folder.path().c_str(), 0, 0, 0};
  ASSERT_EQ(tw_pusher_start(pusher, &push), TW_OK);
  EXPECT_EQ(tw_pusher_push(pusher, profile), TW_OK);
  EXPECT_EQ(tw_pusher_stop(pusher), TW_IO_ERROR);
  EXPECT_EQ(tw_pusher_status(pusher), TW_IO_ERROR);
  tw_push_stats stats = {sizeof stats, 0, 0, 0, 0, 0};
  tw_pusher_stats(pusher, &stats);
  EXPECT_EQ(stats.kept, 1U);
  tw_pusher_destroy(pusher);
  tw_profile_destroy(profile);
  tw_profiler_destroy(profiler);
}

}  // namespace
}  // namespace tickwalk::test

#include <gmock/gmock.h>

#include "support/helpers.h"
#include "support/profiles.h"

namespace tickwalk::test {
namespace {

TEST(ProfileBuilder, ShowsLostSpoiledAndTruncatedTicks) {
  ProfileBuilder builder({.rate_hz = 100});
  const auto tick = std::make_unique<TickSample>();
  ASSERT_OK(builder.Add(*tick));
  tick->pc = tick->frames[tick->frames_count++] =
      reinterpret_cast<void*>(&CountThreads);
  tick->end = WalkEnd::kFrameLimit;
  ASSERT_OK(builder.Add(*tick, 30ms));
  ASSERT_OK(builder.AddLost(5));
  const Profile profile = builder.Build();
  EXPECT_EQ(CountOf(profile, "[lost]"), 5);
  EXPECT_EQ(CountOf(profile, "[spoiled]"), 1);
  EXPECT_EQ(CountOf(profile, "[truncated];tickwalk::test::CountThreads()"), 3);
  const ProfileStats stats = profile.stats();
  EXPECT_EQ(std::tuple(stats.samples, stats.lost_samples, stats.spoiled_samples,
                       stats.truncated_samples),
            std::tuple(7, 5, 1, 1));
  EXPECT_EQ(stats.sampled_time, 90ms);
  EXPECT_EQ(builder.Build().stats().samples, 0U);
}

TEST(ProfileBuilder, NamesWhatIsWrong) {
  const auto tick = std::make_unique<TickSample>();
  EXPECT_THAT(ProfileBuilder({.rate_hz = 0}).Add(*tick).message(),
              testing::HasSubstr("rate_hz 0 is out of range"));
  EXPECT_EQ(ProfileBuilder().Add(*tick, -1ns).code(),
            StatusCode::kInvalidArgument);
  tick->frames_count = TickSample::kMaxFramesCount + 1;
  EXPECT_EQ(ProfileBuilder().Add(*tick).code(), StatusCode::kInvalidArgument);
}

}  // namespace
}  // namespace tickwalk::test

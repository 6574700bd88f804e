#include "analysis/values.h"

#include <gmock/gmock.h>

#include "analysis/filter.h"
#include "formats/gzip.h"
#include "formats/pprof.h"
#include "model/merge.h"
#include "views/summary.h"

namespace tickwalk::internal {
namespace {

using Weights = std::vector<Weight>;

// `freed` has only allocated bytes, and `kept` has live ones too.
ProfileData MakeHeapProfile() {
  ProfileData data;
  ProfileEditor editor(data);
  editor.AddSample(std::vector{editor.LocationNamed("freed")}, {}, 0, 0);
  editor.AddSample(std::vector{editor.LocationNamed("kept")},
                   {.thread_name = {}, .is_estimated = true}, 0, 10);
  data.quantity = {"inuse_space", "bytes"};
  data.other_values = {{{"alloc_space", "bytes"}, {70, 30}},
                       {{"growth", "count"}, {-1, 2}}};
  data.values_before = 1;
  data.period = 0;
  data.has_loss_counts = false;
  return data;
}

ProfileData ThroughAFile(const ProfileData& data) {
  std::string packed;
  std::string plain;
  WritePprof(data, [&](std::string_view piece) { packed += piece; });
  ProfileData read;
  EXPECT_TRUE(Gunzip(packed, 1 << 20, &plain).ok() &&
              ReadPprof(plain, &read).ok());
  return read;
}

Weights ShownWeights(ProfileData data, const std::string& value) {
  EXPECT_TRUE(ShowValue(data, value).ok());
  Weights weights;
  for (const ProfileData::Sample& sample : data.samples)
    weights.push_back(sample.weight);
  return weights;
}

TEST(Values, KeepTheirOrderAndTheChosenOneThroughAFile) {
  ProfileData data = MakeHeapProfile();
  ASSERT_TRUE(ShowValue(data, "alloc_space").ok());
  data = ThroughAFile(data);
  EXPECT_EQ(data.quantity.type, "alloc_space");
  EXPECT_EQ(NameValues(data), "alloc_space, inuse_space, growth");
  EXPECT_EQ(ShownWeights(data, "inuse_space"), (Weights{0, 10}));
  EXPECT_EQ(ShownWeights(data, "growth"), (Weights{0, 2}));
  EXPECT_THAT(
      ShowValue(data, "cpu").message(),
      testing::HasSubstr("Use one of: alloc_space, inuse_space, growth"));
}

TEST(Values, FollowTheirSamplesThroughAMergeAndASelection) {
  Merger merger;
  for (int i = 0; i < 2; ++i)
    ASSERT_TRUE(merger.Add(ThroughAFile(MakeHeapProfile())).ok());
  ProfileData data = merger.Take();
  EXPECT_EQ(ShownWeights(data, "alloc_space"), (Weights{140, 60}));
  KeepStacks(
      data, [](const std::string& name) { return name == "freed"; }, true);
  EXPECT_EQ(ShownWeights(data, "alloc_space"), (Weights{140}));
}

TEST(Values, IncludeTheCountOfTicksWithItsTimes) {
  ProfileData data;
  ProfileEditor editor(data);
  for (const int time : {1, 2})
    editor.AddSample(std::vector{editor.LocationNamed("f")}, {}, 3, 1000 * time,
                     Nanos(time));
  RecountStats(data);
  ASSERT_TRUE(ShowValue(data, "samples").ok());
  KeepSamples(data, [](const auto& /*sample*/, std::optional<Nanos> time) {
    return time == Nanos(1);
  });
  EXPECT_EQ(data.total_weight, 3);
  EXPECT_EQ(NameValues(ThroughAFile(data)), "samples, cpu");
}

TEST(Estimates, AreStillMarkedAfterAFile) {
  EXPECT_THAT(Summarize(ThroughAFile(MakeHeapProfile())),
              testing::Contains(
                  testing::ContainsRegex("^Estimated: 100.0% .* is in kept")));
}

}  // namespace
}  // namespace tickwalk::internal
